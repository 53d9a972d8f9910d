# A workflow to copy into .github/workflows/. It expects compilescope in tools/compilescope, as a
# submodule or a copy.
name: torch.compile

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: ./tools/compilescope
        with:
          run: python train.py --steps 10
          baseline: compile-baseline.json

  # Two configurations side by side in one summary, with the findings sent to code scanning too.
  zero:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install . deepspeed
      - name: Train with ZeRO stages 2 and 3
        run: |
          for stage in 2 3; do
            TORCH_TRACE="logs/zero$stage" torchrun --nproc-per-node 2 train.py --stage "$stage"
          done
      - uses: ./tools/compilescope
        with:
          path: |
            ZeRO-2=logs/zero2
            ZeRO-3=logs/zero3
          baseline: zero-baseline.json
          sarif: compilescope.sarif
      - if: ${{ !cancelled() && hashFiles('compilescope.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: compilescope.sarif
