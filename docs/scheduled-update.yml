# Updates a pastcast forecast every day, and publishes it. Save it as .github/workflows/update.yml.
name: Update the forecast

on:
  schedule:
    - cron: "17 0 * * *" # in UTC, soon after the day's last row exists
  workflow_dispatch:

permissions:
  contents: write
  pages: write
  id-token: write

concurrency:
  group: update

env:
  FOLDER: out/btc

jobs:
  update:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }} # the branch as it is now, also when a run is repeated
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        env:
          PASTCAST: ${{ vars.PASTCAST }}
        # The first run pins every version. To upgrade, delete constraints.txt.
        run: |
          touch constraints.txt
          pip install --constraint constraints.txt "pastcast[crypto] @ $PASTCAST"
          pip list --format freeze --exclude pastcast --exclude pip > constraints.txt
          git add constraints.txt
      - name: Fetch
        run: pastcast fetch BTC/USD --exchange coinbaseexchange --start "$(date -u -d '90 days ago' +%F)" --out btc.csv
      - name: Update
        run: pastcast update "$FOLDER" --data btc.csv
      - name: Commit the record
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add --all --force "$FOLDER/record" "$FOLDER/live"
          git diff --cached --quiet || git commit --message "Update the forecast"
          git push
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ env.FOLDER }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
      - name: Fail on an alert
        # Now that the site is published. The same file again changes nothing.
        run: pastcast update "$FOLDER" --data btc.csv --fail-on-alert
