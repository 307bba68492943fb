- id: skeptic-audit
  name: skeptic audit
  description: Looks for faked completion in the change, such as deleted, skipped or weakened tests.
  entry: skeptic audit
  language: python
  pass_filenames: false
  always_run: true
