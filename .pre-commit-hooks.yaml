# A sidecar is judged against its ConfigMap, so the hook reads every manifest and not only the changed files.
- id: cmp-guard
  name: cmp-guard
  description: Find mistakes in Argo CD Config Management Plugins. Set args to the folders that hold the manifests.
  language: script
  entry: scripts/pre-commit.mjs
  args: [.]
  pass_filenames: false
  always_run: true
