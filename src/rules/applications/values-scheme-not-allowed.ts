import { entryOf } from '../../model/data.ts';
import { dig, listOf, textOf } from '../../model/fields.ts';
import { childRef, deployedTogether } from '../../model/object.ts';
import { before } from '../../model/version.ts';
import { PROVED } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isPlaceholder } from '../../text/unknown.ts';
import { type Fixture, manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

const SCHEMES_KEY = 'helm.valuesFileSchemes';

function withSchemes(schemes: string): Fixture {
  return {
    source: { helm: { valueFiles: ['secrets://secrets.yaml'] } },
    objects: [manifest('ConfigMap', 'argocd-cm', { data: { [SCHEMES_KEY]: schemes } })],
  };
}

// Argo CD v3.5.1, util/io/path/resolved.go and util/settings/settings.go (GetHelmSettings).
export const valuesSchemeNotAllowed: Rule = {
  id: 'values-scheme-not-allowed',
  severity: 'error',
  summary: `A Helm values file has a URL scheme, such as that of helm-secrets, that ${SCHEMES_KEY} in argocd-cm does not list.`,
  symptom: "the URL scheme 'secrets' is not allowed",
  errors: {
    usual: [/the URL scheme '(?<name>[^']+)' is not allowed/],
    fix: 'Add the scheme to helm.valuesFileSchemes in argocd-cm.',
  },
  versions: '2.3 and later.',
  example: { failing: withSchemes('https'), passing: withSchemes('https, secrets') },
  *source({ source, installation }, context) {
    for (const [index, file] of listOf(dig(source.fields.helm, 'valueFiles')).slice(0, 100).entries()) {
      const scheme = /^([a-z][a-z\d+.-]{0,60}):\/\//i.exec(textOf(file))?.[1]?.toLowerCase();
      const argocd = installation ?? context.installation(source.application.namespace);
      const settings = scheme ? argocd.settings : undefined;
      if (!scheme || !settings || before(argocd.version, '2.3')) continue;
      const allowed = entryOf(settings, SCHEMES_KEY)?.text ?? 'https, http';
      if (isPlaceholder(allowed) || allowed.split(',').some((each) => each.trim().toLowerCase() === scheme)) continue;
      yield {
        at: childRef(source.ref, 'helm', 'valueFiles', index),
        subject: scheme,
        evidence: deployedTogether(source.application, settings).and(settings.derived?.isWhole ?? PROVED),
        message: (names) =>
          `${SCHEMES_KEY} in ${names.settings('argocd-cm')} does not list ${quote(scheme)}, so ${source.label} fails with "the URL scheme is not allowed".`,
        fix: `Add ${scheme} to ${SCHEMES_KEY}, separated by a comma. That list replaces the default, "https, http".`,
      };
    }
  },
};
