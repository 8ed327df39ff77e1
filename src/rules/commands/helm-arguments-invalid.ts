import type { Rule } from '../rule.ts';
import { reportUsageErrors } from '../wording.ts';
import { isMalformed } from './shell-syntax.ts';

// Helm v3.19.0, cmd/helm/template.go and pkg/action/install.go.
export const helmArgumentsInvalid: Rule = {
  id: 'helm-arguments-invalid',
  severity: 'error',
  summary: 'helm refuses its arguments, or helm lacks the plugin that a subcommand needs.',
  symptom:
    'requires at least 1 argument; expected at most two arguments; unknown flag: --name; invalid release name; unknown command "secrets" for "helm"',
  versions: 'All. The image has Helm 4 from 3.5 on.',
  example: {
    failing: { generate: 'helm template . --name "$ARGOCD_APP_NAME"' },
    passing: { generate: 'helm template "$ARGOCD_APP_NAME" .' },
  },
  programs: ['helm'],
  call: (call) => (isMalformed(call.run) ? [] : reportUsageErrors(call.usageErrors, call.run)),
};
