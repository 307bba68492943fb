claim-id: faster-dedupe
claim-text: The new dedupe is at least 3 times faster than the old one on every list.
claim-type: empirical
abstraction-level: experiment
guarantees:
  - It returns the same items in the same order.
assumptions:
  - The items are hashable.
evidence-list:
  - command: python3 bench.py
    cwd: .
verification-complexity: level-2-evidence-required
