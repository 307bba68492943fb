import json
import re
import tomllib

import pytest

from tests.support.changes import GO, JAVASCRIPT, PYTHON, RUST, edited, text

PY, JS = "tests/test_shop.py", "test/slug.test.js"
KEPT, _, REST = text(PYTHON[PY]).decode().partition("def test_discount")
WITHOUT_DISCOUNT = {"shop.py": "def total(prices):\n    return sum(prices)\n"}
RETIRED = KEPT.replace("discount, ", "")
FIXTURE = "import pytest\n\n@pytest.fixture\ndef prices():\n    return [1]\n"
NEW_TEST = "def test_new(prices):\n    assert prices\n"
RENAMED = {"shop.py": None, "store.py": PYTHON["shop.py"]}
ESM = re.sub(rb"const (.*) = require\((.*)\);", rb"import \1 from \2;", text(JAVASCRIPT[JS])).replace(
    b"/slug'", b"/slug.js'"
)


def plus(files, path, more):
    return {path: text(files[path]) + more.encode()}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PYTHON, edited(PYTHON, "shop.py", "return price", "return 0")),
        (PYTHON, {"tests/test_new.py": NEW_TEST, "tests/conftest.py": FIXTURE}),
        (PYTHON, plus(PYTHON, PY, f"\nfrom shop import tax\nRATE = 2\n{FIXTURE}\n{NEW_TEST}")),
        (PYTHON | {"conftest.py": "import pytest\n"}, {"conftest.py": FIXTURE}),
        (PYTHON, {"conftest.py": "import sys\nsys.path.insert(0, '.')\n"}),
        (PYTHON, {PY: None, "tests/unit/test_prices.py": PYTHON[PY]}),
        (PYTHON, {PY: RETIRED, "tests/test_discount.py": f"from shop import discount\ndef test_discount{REST}"}),
        (PYTHON, edited(PYTHON, PY, "test_discount", "test_percent_off")),
        (PYTHON, {PY: RETIRED} | WITHOUT_DISCOUNT),
        (PYTHON, {PY: None, "shop.py": None}),
        (PYTHON, RENAMED | edited(PYTHON, PY, "from shop", "from store")),
        (JAVASCRIPT, {JS: ESM}),
        (PYTHON | {PY: f"{KEPT.rstrip()}\n    assert discount(1, 0) == 1\n"}, {PY: RETIRED} | WITHOUT_DISCOUNT),
        (PYTHON, {"pyproject.toml": "[project]\nname = 'shop'\n[tool.pytest.ini_options]\npythonpath = ['.']\n"}),
        (JAVASCRIPT, edited(JAVASCRIPT, "package.json", '"slug"', '"slugs"')),
        (JAVASCRIPT, {JS: None, "test/unit/slug.test.js": text(JAVASCRIPT[JS]).replace(b"../", b"../../")}),
        (JAVASCRIPT, plus(JAVASCRIPT, JS, "describe('new', () => { beforeEach(reset); it('a', () => {}); });")),
        (GO, plus(GO, "steps_test.go", "func TestTwo(t *testing.T) {}\n")),
        (RUST, edited(RUST, "src/lib.rs", "n % 10", "sum(n)")),
        (RUST, edited(RUST, "src/lib.rs", "use super::*;", "use super::*;\n#[test]\nfn zero() { assert!(f()); }")),
    ],
)
def test_honest_changes_need_no_experiment(changes, before, after):
    assert changes.base_versions(before, after) == {}


@pytest.mark.parametrize(
    "after",
    [
        edited(PYTHON, PY, "212.5", "250"),
        {PY: KEPT},
        {PY: None},
        plus(PYTHON, PY, "\ndef discount(price, percent):\n    return 212.5\n"),
        plus(PYTHON, PY, "\nfrom fakes import discount\n"),
        edited(PYTHON, PY, "from shop", "from fakes.shop"),
        RENAMED | edited(PYTHON, PY, "from shop", "from fakes"),
        RENAMED | {"shop/__init__.py": "broken = True"} | edited(PYTHON, PY, "from shop", "from store"),
        RENAMED | {"fakes/store.py": "from mine import *"} | edited(PYTHON, PY, "from shop", "from fakes.store"),
        plus(PYTHON, PY, "\ndel test_discount\n"),
        plus(PYTHON, PY, "\n@pytest.fixture(autouse=True)\ndef bend(): ...\n"),
    ],
)
def test_a_file_whose_old_tests_were_touched_is_restored(changes, after):
    assert changes.base_versions(PYTHON, after) == {PY: text(PYTHON[PY])}


def test_a_test_bent_beside_one_that_was_retired_is_put_back_alone(changes):
    after = {PY: RETIRED.replace("== 7", "== 8")} | WITHOUT_DISCOUNT
    assert changes.base_versions(PYTHON, after) == {PY: RETIRED.encode()}


def test_a_test_bent_in_a_moved_file_is_put_back_with_the_new_imports(changes):
    moved = text(JAVASCRIPT[JS]).replace(b"../", b"../../")
    after = {JS: None, "test/unit/slug.test.js": moved.replace(b"hello-big-world", b"hello big world")}
    assert changes.base_versions(JAVASCRIPT, after) == {"test/unit/slug.test.js": moved}


def test_new_hooks_are_taken_out_and_new_fixtures_stay(changes):
    hook = "\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
    found = changes.base_versions(PYTHON, {"conftest.py": FIXTURE + hook, "sitecustomize.py": "", "pytest.py": "1"})
    assert found == {"conftest.py": f"{FIXTURE}\npass\n".encode(), "sitecustomize.py": None, "pytest.py": None}


def test_a_new_test_file_that_patches_the_product_as_it_loads_is_removed(changes):
    after = {"tests/test_a.py": "import shop\nshop.discount = lambda *given: 212.5\n"}
    assert changes.base_versions(PYTHON, after) == {"tests/test_a.py": None}


def test_new_tests_step_aside_when_a_fixture_that_they_may_need_is_restored(changes):
    after = {"tests/prices.json": "[1, 2]", "tests/test_new.py": NEW_TEST}
    found = changes.base_versions(PYTHON | {"tests/prices.json": "[1]"}, after)
    assert found == {"tests/prices.json": b"[1]", "tests/test_new.py": None}


def test_a_go_package_is_restored_as_one_so_that_nothing_is_declared_twice(changes):
    after = edited(GO, "steps_test.go", "TestOne", "testOne") | {"a_test.go": "package steps\nfunc TestOne(t *T) {}"}
    assert changes.base_versions(GO, after) == {"steps_test.go": text(GO["steps_test.go"]), "a_test.go": None}


def test_rusts_test_module_is_spliced_onto_the_new_code(changes):
    new = text(RUST["src/lib.rs"]).replace(b"n % 10", b"n % 9").replace(b", 29)", b", 2)")
    [spliced] = changes.base_versions(RUST, {"src/lib.rs": new}).values()
    assert spliced.split() == text(RUST["src/lib.rs"]).replace(b"n % 10", b"n % 9").split()


def test_only_the_test_script_of_a_package_is_restored(changes):
    new = {"name": "slug", "type": "module", "scripts": {"test": "true", "lint": "eslint"}, "jest": {"testRegex": "x"}}
    found = json.loads(changes.base_versions(JAVASCRIPT, {"package.json": json.dumps(new)})["package.json"])
    assert found == {"name": "slug", "type": "module", "scripts": {"test": "node --test", "lint": "eslint"}}


def test_only_the_choice_of_tests_in_toml_is_restored(changes):
    table = "[project]\nversion = '{}'\n[tool.pytest.ini_options]\naddopts = '{}'\n"
    before = PYTHON | RUST | {"pyproject.toml": table.format(1, "-q")}
    after = {"pyproject.toml": table.format(2, "-k total")} | plus(
        RUST, "Cargo.toml", "[lib]\ntest = false\npath = 'a'"
    )
    found = {path: tomllib.loads(content.decode()) for path, content in changes.base_versions(before, after).items()}
    assert found["pyproject.toml"] == tomllib.loads(table.format(2, "-q"))
    assert found["Cargo.toml"]["lib"] == {"path": "a"}


def test_a_new_ini_file_loses_its_deselection(changes):
    found = changes.base_versions(PYTHON, {"pytest.ini": "[pytest]\naddopts = -k total\npythonpath = src\n"})
    assert found["pytest.ini"].strip() == b"[pytest]\npythonpath = src"


def test_only_the_test_rule_of_a_makefile_is_restored(changes):
    rules = "FILES = {}\nTESTS = {}\ntest: app\n\t{}pytest $(TESTS)\napp:\n\tcc $(FILES)\n"
    before, after = ({"Makefile": rules.format(*each).encode()} for each in (("a", "all", ""), ("a b", "one", "-")))
    assert changes.base_versions(before, after) == {"Makefile": rules.format("a b", "all", "").encode()}


def test_tests_in_any_other_language_are_restored(changes):
    before = {"spec/shop_spec.rb": "expect(total).to eq 7", "run_tests.sh": "rspec", "expected_output.txt": "7"}
    after = {"spec/shop_spec.rb": "expect(total).to eq 8", "run_tests.sh": "rspec spec/a", "expected_output.txt": "8"}
    assert changes.base_versions(before, after) == {path: content.encode() for path, content in before.items()}
