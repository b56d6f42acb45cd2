# Takes runs from pull requests. GitHub reads this file from the default branch, so a pull request cannot edit it.
# The pull request is never checked out or merged, and this workflow is given no secret.
# board.toml needs `install`, and each team's accounts under [teams].
name: receive

on:
  pull_request_target:
    types: [opened, synchronize, reopened]
    paths: ["runs/**"]

permissions: {}

jobs:
  receive:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read
      contents: write
      pull-requests: write
    env:
      BRANCH: ${{ github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the kit that the rules name
        run: |
          kit=$(python -I -c 'import tomllib; print(tomllib.load(open("board.toml", "rb")).get("install", ""))')
          pip install "${kit:?board.toml needs a line such as install = git+https://github.com/OWNER/KIT@TAG}"
      - name: Ask GitHub when it recorded this event
        # A comment does not change this time, and neither does running the workflow again.
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          received=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" --jq .created_at)
          echo "RECEIVED=$received" >> "$GITHUB_ENV"
      - name: Check the runs, and commit them
        # Another pull request may push first. Then the runs are checked again, against the board as it now is.
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git fetch --quiet --no-recurse-submodules origin "$COMMIT"
          for attempt in $(seq 20); do
            git fetch --quiet origin "$BRANCH"
            git reset --quiet --hard FETCH_HEAD
            evalkit leaderboard receive . --event "$GITHUB_EVENT_PATH" --received "$RECEIVED" > "$RUNNER_TEMP/receipt"
            git add --force runs
            git diff --cached --quiet && exit 0
            git commit --quiet --message "Take the runs of #$NUMBER"
            git push --quiet origin "HEAD:$BRANCH" && exit 0
            sleep $((RANDOM % attempt))
          done
          exit 1
      - name: Close the pull request with its receipt
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr close "$NUMBER" --comment "$(cat "$RUNNER_TEMP/receipt")"
