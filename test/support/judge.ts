import { judgeOverCluster } from '../../src/audit/overlay.ts';
import { type Config, DEFAULT_CONFIG, parseConfig } from '../../src/engine/config.ts';
import { Engine, withoutRepeats } from '../../src/engine/engine.ts';
import { describeFinding } from '../../src/engine/finding.ts';
import { withSidecars } from '../../src/engine/workload-plan.ts';
import { toObject } from '../../src/model/object.ts';
import { ObjectSet } from '../../src/model/object-set.ts';
import { type Fixture, render } from '../../src/rules/examples/fixture.ts';
import { assemble } from '../../src/sources/bundle.ts';
import { decodeText } from '../../src/sources/files/encoding.ts';
import { toYaml } from '../../src/yaml/write.ts';

/** A fixture, a list of manifests, or the text of a file. */
export type Sample = Fixture | object[] | string;

function textOf(sample: Sample) {
  if (typeof sample === 'string') return sample;
  return (Array.isArray(sample) ? sample : render(sample)).map((object) => toYaml(object)).join('---\n');
}

/** The images that fixtures bring along, through the same parser as a user's file. */
export function configOf(samples: Sample[]) {
  const images = samples.flatMap((sample) => (typeof sample === 'object' && 'images' in sample && sample.images) || []);
  return images.length > 0 ? parseConfig(toYaml({ images }), 'config.yaml') : DEFAULT_CONFIG;
}

/** The findings of every rule on some files. A rule that throws fails the test. */
export function judgeFiles(samples: Record<string, Sample>, config: Config = configOf(Object.values(samples))) {
  const files = Object.entries(samples).map(([name, sample]) => ({
    name,
    path: `/samples/${name}`,
    explicit: true,
    ...decodeText(Buffer.from(textOf(sample))),
  }));
  const engine = new Engine({ config });
  const { scopes, unreadable } = assemble({ files, passedOver: [], otherForms: [], unreadable: [] }, undefined);
  if (unreadable.length > 0) throw new Error(unreadable.join('\n'));
  return scopes.flatMap((scope) => {
    const { targets, reader } = withSidecars(engine, scope.targets, scope.reader);
    const { findings, crashes } = engine.evaluate('audit', targets, reader);
    if (crashes.length > 0) throw new Error(JSON.stringify(crashes));
    return withoutRepeats(findings).map(describeFinding);
  });
}

/** What a fixture brings into a cluster that holds its earlier version. */
function judgeChange({ earlier, ...later }: Fixture, config = DEFAULT_CONFIG) {
  const [live, targets] = [earlier!, later].map((each) =>
    render(each).flatMap((body) => toObject(body, 'argocd') ?? []),
  );
  const options = { namespace: 'argocd', assumeRepairs: false, upgradeTo: undefined };
  const files = { targets, reader: new ObjectSet(targets) };
  const { evaluation, findings } = judgeOverCluster(new Engine({ config }), files, new ObjectSet(live), options);
  if (evaluation.crashes.length > 0) throw new Error(JSON.stringify(evaluation.crashes));
  // The Applications that the change breaks have errors of their own.
  return findings.filter(({ target }) => !target.kind.startsWith('Application')).map(describeFinding);
}

export function judge(sample: Sample, config?: Config) {
  if (typeof sample === 'object' && 'earlier' in sample) return judgeChange(sample, config);
  return judgeFiles({ 'sample.yaml': sample }, config);
}

/** Each finding as `error some-rule`, sorted, without the advice. */
export function verdicts(sample: Sample, config?: Config) {
  return judge(sample, config)
    .filter(({ severity }) => severity !== 'info')
    .map(({ severity, rule }) => `${severity} ${rule}`)
    .sort();
}
