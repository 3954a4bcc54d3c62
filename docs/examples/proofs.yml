# Copy to .github/workflows/proofs.yml.
name: proofs
on: [push, pull_request]
permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # requirements.txt names smtsem: as a wheel, or as a git URL with a commit.
      - run: pip install -r requirements.txt
      - uses: actions/cache@v4
        with:
          path: ~/.cache/smtsem
          key: smtsem-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: smtsem-${{ matrix.shard }}-
      - run: smtsem prove proofs --shard ${{ matrix.shard }}/2 --junit report.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: proofs-${{ matrix.shard }}
          path: report.*
