format: jb-book
root: book/index
parts:
  - caption: The paper, reproduced
    numbered: 1
    chapters:
      - file: book/risk
      - file: book/derivation
      - file: book/overlap
      - file: book/boundaries
      - file: book/smote
      - file: book/contraceptive
      - file: book/private-data
      - file: book/weights
      - file: book/discussion
  - caption: Beyond the paper
    numbered: 1
    chapters:
      - file: book/small-classes
      - file: book/any-classifier
      - file: book/calibration
      - file: book/decisions
      - file: book/intervals
      - file: book/streams
      - file: book/real-data
      - file: book/your-data
  - caption: Reference
    chapters:
      - file: book/ledger
      - file: book/notation
      - file: book/api
      - file: book/tables
      - file: book/speed
      - file: book/rerun
      - file: book/cite
      - file: book/provenance
      - file: book/references
      - file: book/authoring
