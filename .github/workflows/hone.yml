# hone's own pull requests go through its check. Elsewhere, the last line is "uses: hone/hone@main".
name: hone
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  hone:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./
