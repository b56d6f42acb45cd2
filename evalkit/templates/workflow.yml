# Set these in the repository's settings, and let GitHub Actions deploy its Pages:
#   variable EVALKIT_SOURCE   where pip finds the kit, such as git+https://github.com/OWNER/REPOSITORY@TAG
#   variable GOLD_REPOSITORY  the private repository that holds the tasks' folders; leave it out for built-in tasks
#   secret   GOLD_TOKEN       a token that can read that repository
name: leaderboard

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 12 * * *" # so that the scores appear once the deadline has passed
  workflow_dispatch:

permissions:
  contents: read

env:
  EVALKIT_SOURCE: ${{ vars.EVALKIT_SOURCE }}

jobs:
  validate: # has no secret, and so no gold
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "${EVALKIT_SOURCE:?set the variable EVALKIT_SOURCE}"
      - name: The pull request only adds runs
        run: git diff --no-renames --exit-code --stat --diff-filter=a HEAD^ && git diff --exit-code --stat HEAD^ -- . ':!runs'
      - name: The runs are valid
        env:
          RECEIVED: ${{ github.event.pull_request.updated_at }}
        run: git diff --name-only -z HEAD^ | xargs -0 evalkit leaderboard check --received "$RECEIVED" -- .

  publish:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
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
          path: board
          persist-credentials: false
      - if: vars.GOLD_REPOSITORY != ''
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.GOLD_REPOSITORY }}
          token: ${{ secrets.GOLD_TOKEN }}
          path: gold
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "${EVALKIT_SOURCE:?set the variable EVALKIT_SOURCE}"
      - run: mkdir -p gold && evalkit leaderboard build board --tasks-dir gold -o site
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
