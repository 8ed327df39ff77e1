import { diagnose, type Diagnosis } from '../diagnosis/diagnosis.ts';
import { readFailure } from '../diagnosis/failure.ts';
import { byUrgency, discoverableIn, type Findings, NO_FINDINGS, suspectOf } from '../diagnosis/suspect.ts';
import { type Engine, withoutRepeats } from '../engine/engine.ts';
import { findingsOnStockRepoServer } from '../engine/stock-preview.ts';
import { withSidecars } from '../engine/workload-plan.ts';
import { USUAL_NAMESPACE } from '../model/argocd/stock.ts';
import { formatDiagnosis } from '../report/diagnosis.ts';
import { paintFor } from '../report/style.ts';
import type { Bundle } from '../sources/bundle.ts';
import { decodeText } from '../sources/files/encoding.ts';
import { LimitError, LIMITS } from '../text/limits.ts';
import { quote } from '../text/quote.ts';
import { buildEngine } from './configuration.ts';
import { exclusionOf } from './exclude.ts';
import { loadBundle, withFilePosition } from './files.ts';
import { settleImages, withImageSource } from './images.ts';
import type { ClusterFlags, FileFlags } from './options.ts';

export interface WhyFlags extends FileFlags, ClusterFlags {
  error?: string;
  format: 'text' | 'json';
}

const APPLICATION = /^(?:([a-z\d][a-z\d-]{0,62})\/)?([a-z\d][a-z\d.-]{0,252})$/;

function tooLong(): Error {
  const { message } = new LimitError('the size of the error text', LIMITS.errorText);
  return new Error(`${message} bytes. Give only the last lines of a log.`);
}

async function readErrorText(argument: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  const input: AsyncIterable<Buffer> | Buffer[] = argument === '-' ? process.stdin : [Buffer.from(argument)];
  for await (const chunk of input) {
    size += chunk.length;
    if (size > LIMITS.errorText) throw tooLong();
    chunks.push(chunk);
  }
  const { text } = decodeText(Buffer.concat(chunks));
  if (text.trim() === '') throw new Error('the error text is empty.');
  return text;
}

export function findingsIn(engine: Engine, bundle: Bundle): Findings & { judged: number } {
  const evaluations = bundle.scopes.map(({ targets, reader }) => {
    const stored = withSidecars(engine, targets, reader);
    return engine.evaluate('check', stored.targets, stored.reader);
  });
  const suspects = evaluations
    .flatMap((each) =>
      withoutRepeats([...each.findings, ...findingsOnStockRepoServer(engine, each)]).map(
        (finding) => [finding, each.context] as const,
      ),
    )
    .sort(([a], [b]) => byUrgency(a, b))
    .map(([finding, context]) => suspectOf(finding, withFilePosition(finding, bundle, false), context));
  return {
    suspects,
    discoverable: evaluations.flatMap(({ context }) => discoverableIn(context)),
    judged: evaluations.reduce((sum, { judged }) => sum + judged, 0),
  };
}

async function fromText(engine: Engine, error: string, paths: readonly string[], flags: WhyFlags): Promise<Diagnosis> {
  if (flags.kubeconfig || flags.context || flags.allNamespaces)
    throw new Error('give either --error or the flags that choose a cluster, not both.');
  if (error === '-' && paths.includes('-'))
    throw new Error('standard input can hold the error or the files, not both.');
  const observations = [
    { origin: 'Error', failure: readFailure(await readErrorText(error)), about: 'application' } as const,
  ];
  if (paths.length === 0) {
    const notes = ['The text alone confirms nothing. Add the paths of your manifests, or run "cmp-guard why APP".'];
    return diagnose(observations, NO_FINDINGS, { notes });
  }
  const { bundle } = await loadBundle(paths, flags, exclusionOf(engine.config.exclude ?? []));
  const { result, unreadImages } = await settleImages(flags, (addImages) => findingsIn(engine, addImages(bundle)));
  return diagnose(observations, result, {
    notes: result.judged === 0 ? ['The files hold no repo-server, plugin or Application.'] : [],
    notChecked: [...bundle.unreadable, ...bundle.sourceMap.omissions, ...unreadImages],
  });
}

async function fromCluster(engine: Engine, words: readonly string[], flags: WhyFlags): Promise<Diagnosis> {
  const [word, another] = words;
  if (word === undefined) throw new Error('name an Application, or give an error text with --error.');
  const [, written, name] = APPLICATION.exec(word) ?? [];
  if (name === undefined || another !== undefined)
    throw new Error(
      `${quote(words.join(' '))} is not one [NAMESPACE/]APP. For an error text, use --error TEXT [PATH...].`,
    );
  const [{ connect }, { getApplication, searchApplication }, { diagnoseApplication }] = await Promise.all([
    import('../sources/cluster/connect.ts'),
    import('../diagnosis/find-application.ts'),
    import('../diagnosis/live.ts'),
  ]);
  const api = await connect({ kubeconfig: flags.kubeconfig, context: flags.context });
  try {
    const chosen = written ?? flags.namespace;
    const namespaces = chosen ? [chosen] : [...new Set([api.namespace ?? 'default', USUAL_NAMESPACE])];
    const application = await (flags.allNamespaces && !written
      ? searchApplication(api, name)
      : getApplication(api, name, namespaces));
    return await withImageSource(flags, (images) =>
      diagnoseApplication(engine, api, application, { readSecrets: flags.readSecrets, images }),
    );
  } finally {
    api.close();
  }
}

export async function why(words: readonly string[], flags: WhyFlags): Promise<void> {
  const engine = buildEngine(flags);
  const diagnosis = await (flags.error === undefined
    ? fromCluster(engine, words, flags)
    : fromText(engine, flags.error, words, flags));
  process.stdout.write(
    flags.format === 'json'
      ? `${JSON.stringify(diagnosis, null, 2)}\n`
      : formatDiagnosis(diagnosis, paintFor(process.stdout, process.env)),
  );
}
