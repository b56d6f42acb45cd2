# Builds the site from the default branch, and publishes it. In the repository's settings, let GitHub Actions deploy
# its Pages, and set these, unless the board has only built-in tasks and no sealed runs:
#   variable GOLD_REPOSITORY  the private repository that holds the tasks' folders, and the key of sealed runs
#   secret   GOLD_TOKEN       a token that can read that repository
name: leaderboard

on:
  push:
  workflow_run: # a push by a workflow starts no other
    workflows: [receive]
    types: [completed]
  schedule:
    - cron: "17 12 * * *" # so that sealed scores appear once their phase has ended
  workflow_dispatch:

permissions: {}

jobs:
  publish:
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}
          path: board
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the kit that the rules name
        run: |
          kit=$(python -I -c 'import tomllib; print(tomllib.load(open("board/board.toml", "rb")).get("install", ""))')
          pip install "${kit:?board.toml needs a line such as install = git+https://github.com/OWNER/KIT@TAG}"
      - if: vars.GOLD_REPOSITORY != ''
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.GOLD_REPOSITORY }}
          token: ${{ secrets.GOLD_TOKEN }}
          path: gold
          persist-credentials: false
      - name: Build the site
        run: mkdir -p gold && evalkit leaderboard build board --tasks-dir gold -o site
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
