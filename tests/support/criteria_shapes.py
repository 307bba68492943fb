"""A small file of each shape, the command of each criterion in it by id, and the lines that are warned of."""

SHAPES = {
    "gates": (
        """
        # Release gates

        ## Setup
        ```bash
        sudo apt install shop
        ```

        ## Gate 0: Design
        - [x] `docs/design.md` exists

        **Command:** N/A (manual)

        ## Gate 1 — Build
        **Requirements:**
        - [ ] Coverage is over 90%

        **Command:** `make build`

        ## Gate 2 — Quality
        - `cargo test` — all pass
        - `cargo fmt --check` — clean

        ## Gate 3 — Recovery
        After `systemctl restart shop` the queue drains.

        ## Manual verification
        1. Look for the marker.
        """,
        {"0": None, "1": "make build", "2": "cargo test\ncargo fmt --check", "3": None},
        [26],
    ),
    "phases": (
        """
        # Test plan

        ### Phase 1: Units
        **Command**

        ```bash
        pytest \\
          tests/unit
        ```

        **Why first**
        - it should be quick

        ### Phase 2A: The rest
        Run these in order:

        1. `pytest tests/api`
        2. `pytest tests/e2e`
        """,
        {"1": "pytest \\\n  tests/unit", "2A": "pytest tests/api\npytest tests/e2e"},
        [],
    ),
    "a plan whose phases are work": (
        """
        ## Phase 1: Schema
        ```bash
        npm install orm
        ```
        ### Success Criteria
        #### Automated Verification:
        - [ ] Tests pass: `make test`
        #### Manual Verification:
        - [ ] The table is there

        ## Phase 2: Tidy up
        Remove the old code.
        """,
        {"1.1": "make test", "1.2": None},
        [],
    ),
    "AC headings": (
        """
        # Shop - Acceptance Criteria
        ## AC-1: Export
        **Requirement:** FR-1

        **Acceptance Criteria:**
        - [ ] Has a header
        - [x] Has every order
          - [ ] Even refunds
        ## AC-2: Import
        A bad row is skipped.
        ## AC-3: Speed
        Command: `./bench`
        """,
        {"AC-1.1": None, "AC-1.2": None, "AC-1.3": None, "AC-2": None, "AC-3": "./bench"},
        [],
    ),
    "Backlog.md": (
        """
        ---
        title: 'Add export'
        labels:
          - cli
        ---
        ## Acceptance Criteria
        <!-- AC:BEGIN -->
        - [ ] #1 Orders can be exported
        - [x] #2 `bun test` passes
        <!-- AC:END -->

        ## Definition of Done
        - [ ] #1 bunx tsc --noEmit passes when TypeScript touched

        ## Implementation Plan
        1. Write it
        """,
        {"1": None, "2": "bun test", "DoD-1": None},
        [],
    ),
    "numbered scenarios": (
        """
        # Task: Flags
        ## Technical Requirements
        1. Remove the flag
        ## Acceptance Criteria

        1. **It builds**
           - Given all changes are made
           - When running `cargo build`
           - Then compilation succeeds

        2. **It reads the settings**
           - Given a settings file exists
           - When running `shop list`
           - Then the list is sorted
        """,
        {"1": "cargo build", "2": None},
        [],
    ),
    "spec-kit": (
        """
        ### User Story 1 - 登录
        **验收场景**：

        1. **Given** 访客未登录，**When** 提交密码，**Then** 登录成功。
        2. **Given** 密码错误，**When** 提交密码，**Then** 登录被拒绝。

        ### Edge Cases
        - What happens offline?
        ### Functional Requirements
        - **FR-001**：系统必须支持登录。
        - **FR-002**：系统必须支持登出。
        ## Success Criteria *(mandatory)*
        ### Measurable Outcomes
        - **SC-001**：两分钟内完成。
        """,
        {"US1.1": None, "US1.2": None, "SC-001": None},
        [10],
    ),
    "Kiro": (
        """
        ### Requirement 1: Albums
        **User Story:** As a user, I want albums.
        #### Acceptance Criteria
        1. WHEN an album is made THEN the app SHALL date it
        2. WHEN an album is empty THEN the app SHALL
           offer to delete it
        ### Requirement 2: Photos
        #### Hyväksymiskriteerit
        1. IF a file is no photo THEN the app SHALL refuse it
        """,
        {"1.1": None, "1.2": None, "2.1": None},
        [],
    ),
    "OpenSpec": (
        """
        ## ADDED Requirements
        ### Requirement: Listing
        The command SHALL list orders.
        #### Scenario: All of them
        - **WHEN** `shop list --all` is executed
        - **THEN** show each order
        #### Scenario: None
        - **WHEN** `shop list` is executed in an empty folder
        - **THEN** say so
        ### Requirement: Sorting
        The command SHALL sort them.
        """,
        {"S1": "shop list --all", "S2": None},
        [10],
    ),
    "Gherkin": (
        """
        ## Acceptance Criteria
        ```gherkin
        Feature: Export
          Scenario: Works
            When I run "make check"
            Then it succeeds

          Scenario Outline: Formats
            Given an order
            When I export it as <format>
            Then I get a file
        ```
        """,
        {"S1": "make check", "S2": None},
        [],
    ),
    "steps with no headings": (
        """
        Given a basket
        When I pay
        Then I get a receipt

        - Given no basket
        - When I pay
        - Then I am refused
        - And nothing is charged
        """,
        {"1": None, "2": None},
        [],
    ),
    "tables": (
        """
        | # | Criterion | Status | Evidence |
        |---|-----------|--------|----------|
        | 1 | Fast enough | **DONE** | `pytest tests/speed` passes |

        | ID | Check | Command | Expected |
        |:--|:--|:--|:--|
        | T-1 | Rows | `./export \\| wc -l` | 43 |
        | T-2 | Looks | N/A | tidy |

        | Level | Action |
        |---|---|
        | High | Stop |
        """,
        {"1": None, "T-1": "./export | wc -l", "T-2": None},
        [],
    ),
    "a label over a list": (
        """
        ### US-001: Export
        **Akzeptanzkriterien:**
        - Die Datei hat eine Kopfzeile
        - `npm test` passes

        **Notes:**
        - Ask about commas

        **Verify:** `npm run e2e`

        ## Later
        - [ ] Import
        """,
        {"US-001.1": None, "US-001.2": "npm test", "US-001.3": "npm run e2e"},
        [12],
    ),
    "a bare checklist": ("- [x] Export works\n- [ ] `pytest` passes\n", {"1": None, "2": "pytest"}, []),
    "prd.json": (
        """
        {"exitCriteria": ["The branch is green"],
         "userStories": [
          {"id": "US-1", "title": "Export", "acceptanceCriteria": ["Has a header", {"text": "go test ./... passes"}],
           "verifyCommand": "./check export", "passes": true},
          {"id": "US-2", "title": "Import", "verifyCommand": "manual walkthrough"},
          {"id": "US-3", "title": "Docs"}],
         "qualityGates": ["npm test"]}
        """,
        {"EC-1": None, "US-1": "./check export", "US-1.1": None, "US-1.2": "go test ./...", "US-2": None},
        [6, 7],
    ),
}
