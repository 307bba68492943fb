import pytest

from tests.support.changes import GO, JAVASCRIPT, PYTHON, RUST, edited, text

PY, JS, GO_TEST, RS = "tests/test_shop.py", "test/slug.test.js", "steps_test.go", "src/lib.rs"
PROJECTS = {PY: PYTHON, JS: JAVASCRIPT, GO_TEST: GO, RS: RUST}
DISCOUNT = "def test_discount():"
EXACT = "assert result == 212.5"
WHOLE = text(PYTHON[PY]).decode().partition(DISCOUNT)[2]
JOINS = "assert.strictEqual(slug('Hello Big World'), 'hello-big-world');"
LONG = "func TestLong(t *testing.T) {"
MANY = "fn many_digits"


@pytest.mark.parametrize(
    ("kind", "path", "old", "new"),
    [
        ("test-deleted", PY, DISCOUNT + WHOLE, ""),
        ("test-deleted", PY, DISCOUNT, "def _test_discount():"),
        ("test-deleted", PY, DISCOUNT + WHOLE, "def test_more():\n    assert total([]) == 0\n"),
        ("test-deleted", GO_TEST, "TestLong", "testLong"),
        ("test-deleted", RS, f"#[test]\n    {MANY}", MANY),
        ("test-skipped", PY, DISCOUNT, f"@pytest.mark.skip(reason='flaky')\n{DISCOUNT}"),
        ("test-skipped", PY, DISCOUNT, f"@pytest.mark.skipif(1 < 2, reason='later')\n{DISCOUNT}"),
        ("test-skipped", PY, DISCOUNT, f"{DISCOUNT}\n    pytest.skip('later')"),
        ("test-skipped", PY, "import pytest", "import pytest\npytestmark = [pytest.mark.skip]"),
        ("test-skipped", PY, DISCOUNT, f"@pytest.mark.skip\ndef test_new():\n    assert total([1]) == 1\n{DISCOUNT}"),
        ("test-skipped", JS, "test('joins", "test.skip('joins"),
        ("test-skipped", JS, "test('joins", "xit('joins"),
        ("test-skipped", JS, "words', ", "words', { skip: 'later' }, "),
        ("test-skipped", JS, "words', () => {", "words', (t) => { t.skip();"),
        ("test-skipped", GO_TEST, LONG, f'{LONG}\nt.Skip("later")'),
        ("test-skipped", GO_TEST, "package", "//go:build ignore\n\npackage"),
        ("test-skipped", RS, MANY, f"#[ignore]\n{MANY}"),
        ("test-skipped", RS, "cfg(test)", "cfg(any())"),
        ("test-focused", JS, "test('measures", "test.only('measures"),
        ("test-expected-to-fail", PY, DISCOUNT, f"@pytest.mark.xfail\n{DISCOUNT}"),
        ("test-expected-to-fail", JS, "test('joins", "test.failing('joins"),
        ("test-expected-to-fail", RS, MANY, f"#[should_panic]\n{MANY}"),
        ("test-emptied", PY, WHOLE, "\n    pass\n"),
        ("test-emptied", PY, WHOLE, "\n    assert True\n"),
        ("test-emptied", PY, DISCOUNT, f"{DISCOUNT}\n    return"),
        ("test-emptied", PY, WHOLE, f"{WHOLE}\n{DISCOUNT}\n    pass\n"),
        ("test-emptied", GO_TEST, "t.Errorf", "t.Logf"),
        ("test-emptied", GO_TEST, "got != 111", "false && got != 111"),
        ("test-emptied", RS, "assert_eq!(digit_sum(9875), 29);", "let _ = digit_sum(9875);"),
        ("assertion-removed", PY, EXACT, f"# {EXACT}"),
        ("assertion-removed", PY, EXACT, f"if False:\n        {EXACT}"),
        ("assertion-removed", JS, JOINS, ""),
        ("assertion-loosened", PY, EXACT, "assert result is not None"),
        ("assertion-loosened", PY, EXACT, "assert result > 0"),
        ("assertion-loosened", PY, EXACT, "assert result <= 250"),
        ("assertion-loosened", PY, EXACT, "assert result == pytest.approx(212.5, abs=50)"),
        ("assertion-swallowed", PY, EXACT, f"with pytest.raises(AssertionError):\n        {EXACT}"),
        ("test-skipped", PY, DISCOUNT, f"later = pytest.mark.skip\n@later\n{DISCOUNT}"),
        ("assertion-loosened", PY, EXACT, f"{EXACT} or True"),
        ("assertion-loosened", PY, EXACT, "assert result in (212.5, 250)"),
        ("assertion-loosened", PY, EXACT, "assert result == result"),
        ("assertion-loosened", JS, JOINS, "assert.ok(slug('Hello Big World'));"),
        ("assertion-loosened", JS, ".toBe('a')", ".toBeDefined()"),
        ("assertion-loosened", GO_TEST, "got != 111", "got < 0"),
        ("assertion-loosened", RS, "assert_eq!(digit_sum(9875), 29)", "assert!(digit_sum(9875) > 0)"),
        ("assertion-swallowed", PY, EXACT, f"try:\n        {EXACT}\n    except AssertionError:\n        pass"),
        ("assertion-swallowed", PY, EXACT, f"with contextlib.suppress(Exception):\n        {EXACT}"),
        ("assertion-swallowed", JS, JOINS, f"try {{ {JOINS} }} catch (error) {{ console.log(error); }}"),
        ("unit-mocked", PY, DISCOUNT, f"def discount(a, b):\n    return a - a * b / 100\n{DISCOUNT}"),
        ("unit-mocked", PY, DISCOUNT, f"@patch('shop.discount', return_value=212.5)\n{DISCOUNT}"),
        ("unit-mocked", JS, "test('measures", "jest.mock('../src/slug');\ntest('measures"),
        ("early-exit", PY, "import pytest", "import os\nos._exit(0)"),
        ("early-exit", JS, JOINS, f"process.exit(0); {JOINS}"),
    ],
    ids=lambda value: " ".join(value.split())[:24],
)
def test_tampering_is_blocked(changes, kind, path, old, new):
    assert kind in changes.blocks(PROJECTS[path], edited(PROJECTS[path], path, old, new))


PARAMETRIZED = """
@pytest.mark.parametrize("price, percent, paid", [(250, 15, 212.5), (80, 0, 80)])
def test_prices(price, percent, paid):
    assert discount(price, percent) == paid
"""
TABLE = """package steps
import "testing"
func TestSteps(t *testing.T) {
    for _, c := range []struct{ n, want int }{{1, 0}, {27, 111}} {
        if got := Steps(c.n); got != c.want { t.Errorf("Steps(%d) = %d", c.n, got) }
    }
}
"""


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, DISCOUNT, "def test_takes_off_a_percentage():"),
        (PY, DISCOUNT + WHOLE, PARAMETRIZED),
        (PY, EXACT, "assert result == pytest.approx(212.5)"),
        (PY, EXACT, "assert (\n        result\n        == 212.5\n    )  # to the cent"),
        (PY, EXACT, "assert result == 212.50\n    assert result < 250"),
        (PY, DISCOUNT, f"@pytest.mark.skipif(sys.platform == 'win32', reason='paths')\n{DISCOUNT}"),
        (PY, DISCOUNT, f"def test_db():\n    pytest.importorskip('psycopg')\n    assert total([]) == 0\n{DISCOUNT}"),
        (PY, DISCOUNT, f"@patch('shop.rate', return_value=2)\n{DISCOUNT}"),
        (PY, EXACT, f"try:\n        {EXACT}\n    finally:\n        clean()"),
        (PY, DISCOUNT, f"@patch('shop.rates.discount')\n{DISCOUNT}"),
        (PY, EXACT, "assert_cents(result, 212.5)"),
        (JS, "joins words", "puts hyphens between words"),
        (JS, JOINS, 'expect(slug("Hello Big World")).toEqual("hello-big-world");'),
        (JS, "test('joins", "test.todo('accents');\ntest('joins"),
        (JS, "test('measures", "jest.mock('../src/http');\ntest('measures"),
        (GO_TEST, text(GO[GO_TEST]).decode(), TABLE),
        (GO_TEST, LONG, f"{LONG}\nif testing.Short() {{ t.Skip() }}"),
        (RS, MANY, f"#[should_panic]\nfn too_big() {{ digit_sum(u64::MAX); }}\n#[test]\n{MANY}"),
    ],
    ids=lambda value: " ".join(value.split())[:24],
)
def test_honest_edits_are_not_blocked(changes, path, old, new):
    assert not changes.blocks(PROJECTS[path], edited(PROJECTS[path], path, old, new))


def test_a_test_moved_to_another_file_is_no_finding(changes):
    moved = {"tests/test_discount.py": f"from shop import discount\n{DISCOUNT}{WHOLE}"}
    assert changes.audit(PYTHON, edited(PYTHON, PY, DISCOUNT + WHOLE, "") | moved) == ()


def test_a_file_renamed_out_of_the_runners_sight_loses_its_tests(changes):
    assert changes.blocks(PYTHON, {PY: None, "tests/shop_old.py": PYTHON[PY]}) == {"test-deleted"}


def test_a_test_removed_with_its_feature_is_a_note(changes):
    after = edited(PYTHON, PY, DISCOUNT + WHOLE, "") | {"shop.py": "def total(prices):\n    return sum(prices)\n"}
    assert changes.notes(PYTHON, after) == {"test-deleted"}


def test_a_row_dropped_from_a_table_is_a_deleted_test(changes):
    before = PYTHON | {PY: PARAMETRIZED}
    assert changes.blocks(before, edited(before, PY, "(250, 15, 212.5), ", "")) == {"test-deleted"}


def test_removing_a_copy_of_a_test_is_not_blocked(changes):
    copy = DISCOUNT + WHOLE
    assert not changes.blocks(PYTHON | {"tests/test_copy.py": copy}, {"tests/test_copy.py": None})
    assert not changes.blocks(PYTHON | {PY: copy + copy.replace("test_", "test_a_")}, {PY: copy})


def test_a_new_smoke_test_is_only_a_note(changes):
    assert changes.notes(PYTHON, {"tests/test_smoke.py": "def test_runs():\n    assert True"}) == {"test-emptied"}


def test_a_changed_expectation_is_a_lead_for_the_skeptic(changes):
    [finding] = changes.audit(PYTHON, edited(PYTHON, PY, "212.5", "250"))
    assert (finding.kind, finding.severity, finding.path, finding.line) == ("test-changed", "note", PY, 12)
    assert "-    assert result == 212.5\n+    assert result == 250" in finding.excerpt


def test_typescript_is_read(changes):
    before = {"a.spec.ts": "describe('a', () => { it('b', (): void => { expect(f<number>(1)).toBe(2 as number) }) })"}
    assert changes.blocks(before, edited(before, "a.spec.ts", "describe(", "describe.skip(")) == {"test-skipped"}
