import { entryOf } from '../../model/data.ts';
import { atOffset, isSettings, type KubeObject } from '../../model/object.ts';
import { resolveProgram } from '../../model/run/resolve.ts';
import { World } from '../../model/world.ts';
import { isBundled } from '../../programs/build.ts';
import { buildMistakes, kustomizeLine, kustomizeMistakes } from '../../programs/kustomize.ts';
import { LIMITS } from '../../text/limits.ts';
import { isPlaceholder } from '../../text/unknown.ts';
import type { Report, Rule } from '../rule.ts';
import { provenOrLikely, reportMistakes } from '../wording.ts';
import { isMisassembled } from './shell-syntax.ts';

const OPTIONS_KEY = 'kustomize.buildOptions';

/** The repo-server splits this key at white space, and appends it to `kustomize build PATH`. */
function* buildOptionMistakes(settings: KubeObject, world: World): Generator<Report> {
  const entry = entryOf(settings, OPTIONS_KEY);
  if (!entry || isPlaceholder(entry.text) || entry.text.length > LIMITS.listItems) return;
  const options = [...entry.text.matchAll(/\S+/g)].map((word) => ({
    text: word[0],
    splits: false,
    place: atOffset(entry.place, word.index),
  }));
  const line = kustomizeLine([
    ...['build', '.'].map((text) => ({ text, splits: false, place: entry.place })),
    ...options,
  ]);
  const [workload] = world.installation(settings.namespace).repoServers;
  const main = workload?.repoServer;
  const resolution = main
    ? resolveProgram('kustomize', main.call.scope, main.container, workload.disk)
    : ({ state: 'unknown' } as const);
  for (const { arg, subject, message, fix, proven } of buildMistakes(line, { resolution })) {
    const severity = provenOrLikely(proven && isBundled({ resolution }));
    yield {
      at: arg.place,
      subject,
      severity,
      message: `With this ${OPTIONS_KEY}, every Kustomize Application fails: ${message}`,
      fix,
    };
  }
}

export const kustomizeArgumentsInvalid: Rule = {
  id: 'kustomize-arguments-invalid',
  severity: 'error',
  summary: `kustomize build refuses its arguments, in a plugin or in ${OPTIONS_KEY} of argocd-cm.`,
  symptom:
    'unknown flag: --enable_alpha_plugins; specify one path to kustomization.yaml; illegal flag value --load-restrictor',
  example: {
    failing: { generate: ['kustomize', 'build', '--enable_alpha_plugins', '.'] },
    passing: { generate: ['kustomize', 'build', '--enable-alpha-plugins', '.'] },
  },
  call: (call) =>
    call.name !== 'kustomize' || isMisassembled(call.run)
      ? []
      : reportMistakes(kustomizeMistakes(call), call.run, call.flow.essential),
  object: (object, world) => (isSettings(object) ? buildOptionMistakes(object, world) : []),
};
