name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      shards: ${{ steps.shards.outputs.shards }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tox
      - run: tox -e shards -- results/shards.json
      - id: shards
        run: echo "shards=$(cat results/shards.json)" >> "$GITHUB_OUTPUT"

  shard:
    name: ${{ matrix.shard.name }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    continue-on-error: ${{ matrix.shard.search }}
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tox
      - uses: actions/cache@v5
        if: matrix.shard.cache
        with:
          # Not the baselines, which belong to one machine.
          path: |
            ~/.cache/loadercheck/environments
            ~/.cache/loadercheck/pythons
          key: ${{ matrix.shard.cache }}-${{ hashFiles('loaders/backends/*/*.toml') }}
      - name: Run the cells
        # Shorter than the job's limit, so that the upload still happens.
        timeout-minutes: 90
        env:
          NAME: ${{ matrix.shard.name }}
          ENVIRONMENT: ${{ matrix.shard.tox }}
          ARGUMENTS: ${{ matrix.shard.arguments }}
        run: |
          read -ra arguments <<< "$ARGUMENTS"
          exec tox -e "$ENVIRONMENT" -- "${arguments[@]}" --json "results/$NAME.json"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard.name }}
          path: results/${{ matrix.shard.name }}.json
          overwrite: true
          retention-days: 7

  training:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tox
      # pip would take torch's CUDA build twice, and fill the disk.
      - run: python -m pip install tox-uv
      - run: tox -e training,diagnosis
        env:
          UV_TORCH_BACKEND: cpu

  newest-python:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tox
        with:
          python-version: "3.15"
      - run: tox -e py315

  report:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/tox
      - uses: actions/download-artifact@v7
        # The report names whatever did not arrive.
        continue-on-error: true
        with:
          pattern: shard-*
          merge-multiple: true
          path: results/shards
      - name: Fetch the previous report, if there is one
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          previous=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" \
            --status completed --json databaseId,conclusion \
            --jq 'map(select(.conclusion != "cancelled"))[0].databaseId // empty')
          if [ -n "$previous" ]; then
            gh run download "$previous" --name report --dir results/previous
          fi
      - name: Merge the shards
        env:
          SHARDS: ${{ needs.plan.outputs.shards }}
        run: |
          files='.[] | select(.search | not) | "results/shards/\(.name).json"'
          mapfile -t shards < <(jq --raw-output "$files" <<< "$SHARDS")
          baseline=()
          if [ -f results/previous/results.json ]; then
            baseline=(--baseline results/previous/results.json)
          fi
          tox -e report -- --expect "${shards[@]}" "${baseline[@]}" \
            --json results/report/results.json --html results/report/index.html \
            --junit results/report/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - name: Merge the searches, whose findings are news about a library
        if: ${{ !cancelled() }}
        continue-on-error: true
        env:
          SHARDS: ${{ needs.plan.outputs.shards }}
        run: |
          files='.[] | select(.search) | "results/shards/\(.name).json"'
          mapfile -t shards < <(jq --raw-output "$files" <<< "$SHARDS")
          tox -e report -- --expect "${shards[@]}" \
            --html results/report/explore.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: report
          path: results/report
          overwrite: true
