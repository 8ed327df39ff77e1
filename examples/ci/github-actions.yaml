# Copy to .github/workflows/ in the repository that holds your Argo CD manifests.
# Set the variables CMP_GUARD_REPOSITORY (owner/name) and CMP_GUARD_REF (a tag or commit).
name: Argo CD plugins

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install cmp-guard
        working-directory: ${{ runner.temp }}
        env:
          SOURCE: git+${{ github.server_url }}/${{ vars.CMP_GUARD_REPOSITORY }}.git#${{ vars.CMP_GUARD_REF }}
        run: |
          npm pack "$SOURCE"
          npm install --global ./cmp-guard-*.tgz
      - run: cmp-guard check --format github .
