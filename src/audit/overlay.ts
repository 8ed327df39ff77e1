// Lays files over the live cluster, which supplies their neighbours and their earlier versions.

import { addedFindings, changeBetween, type State } from '../engine/change.ts';
import type { Engine } from '../engine/engine.ts';
import type { Evaluation } from '../engine/evaluation.ts';
import type { Finding } from '../engine/finding.ts';
import { withObject, withoutObject } from '../engine/object-loader.ts';
import { asStored } from '../engine/repair-plan.ts';
import { upgraded } from '../engine/upgrade.ts';
import { asRunning, withSidecars } from '../engine/workload-plan.ts';
import { withOperatorWording } from '../model/argocd/operator.ts';
import { type AnalysisContext, mayRunArgocd } from '../model/context.ts';
import { present, valueOf } from '../model/lookup.ts';
import {
  containersOf,
  isApplication,
  isWorkloadKind,
  type Kind,
  type KubeObject,
  WORKLOAD_KINDS,
} from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';
import type { ObjectReader } from '../model/source.ts';
import type { Version } from '../model/version.ts';
import { readRecord } from '../mutation/record.ts';
import type { CheckScope } from '../sources/files/check-scope.ts';
import { completedWorkload, inLiveConfigMap, saysNothing } from './completion.ts';
import { concernsArgocd } from './relevance.ts';

const AFFECTED_KINDS: readonly Kind[] = [...WORKLOAD_KINDS, 'ConfigMap', 'Application', 'ApplicationSet'];

/** The names of a chart's workloads start with the release's, which values do not give. */
function isGuessedNameOf(written: KubeObject, live: KubeObject): boolean {
  const suffix = /-(?:repo-)?server$/;
  const [own, other] = [written, live].map(({ name }) => suffix.exec(name)?.[0]);
  const isGuess = written.derived?.release?.proved === false;
  return (
    isGuess && own !== undefined && own === other && written.kind === live.kind && written.namespace === live.namespace
  );
}

/** The identity of the live object that each written one replaces, where it is not its own. */
function aliasesOf(written: readonly KubeObject[], live: readonly KubeObject[]): Map<string, string> {
  return new Map(
    written
      .filter(({ kind }) => isWorkloadKind(kind))
      .flatMap((object) => {
        const [only, another] = live.filter((each) => isGuessedNameOf(object, each) && mayRunArgocd(each));
        return only && !another ? [[identityOf(object), identityOf(only)] as const] : [];
      }),
  );
}

function overlaid(files: ObjectReader, cluster: ObjectReader, replaced: ReadonlySet<string>): ObjectReader {
  return {
    get(kind, namespace, name) {
      const written = files.get(kind, namespace, name);
      return written.state === 'absent' ? cluster.get(kind, namespace, name) : written;
    },
    list(kind, namespace, search) {
      const written = valueOf(files.list(kind, namespace)) ?? [];
      // A match may be the earlier version of a written object, which no longer counts.
      const live = cluster.list(kind, namespace, search && { ...search, enough: search.enough + written.length });
      if (live.state !== 'present') return live;
      const own = new Set(written.map(identityOf));
      return present([
        ...live.value.filter((each) => !own.has(identityOf(each)) && !replaced.has(identityOf(each))),
        ...written,
      ]);
    },
    can(question) {
      const written = files.can(question);
      return written.state !== 'present' || written.value.allowed ? written : cluster.can(question);
    },
    image: cluster.image,
  };
}

/** The namespaces in which these objects concern Argo CD. */
export function argocdNamespacesIn(objects: readonly KubeObject[]): string[] {
  return [
    ...new Set(
      objects
        .filter((each) => AFFECTED_KINDS.includes(each.kind) && concernsArgocd(each))
        .map(({ namespace }) => namespace),
    ),
  ];
}

/** The live objects that the files replace or may affect. */
function liveAround(written: readonly KubeObject[], cluster: ObjectReader, namespace: string): KubeObject[] {
  return [...new Set([namespace, ...argocdNamespacesIn(written)])]
    .flatMap((each) => AFFECTED_KINDS.flatMap((kind) => valueOf(cluster.list(kind, each)) ?? []))
    .map(withOperatorWording);
}

/** The files, with what the cluster adds to those that are only a part of an object. */
function completed(
  scope: CheckScope,
  live: readonly KubeObject[],
  nameOf: (object: KubeObject) => string,
  context: AnalysisContext,
): { files: CheckScope; notChecked: string[] } {
  const notChecked: string[] = [];
  const targets = scope.targets
    .filter((object) => !saysNothing(object))
    .map((object) => {
      if (object.derived?.bareDefinition) {
        const configMap = inLiveConfigMap(object, live, context);
        if (!configMap)
          notChecked.push(
            `what plugin ${object.derived.shownAs?.name} replaces, as no single live ConfigMap has that plugin; give the folder of its kustomization`,
          );
        return configMap ?? object;
      }
      const twin =
        object.derived?.isPartial && isWorkloadKind(object.kind)
          ? live.find((each) => identityOf(each) === nameOf(object))
          : undefined;
      const whole = twin ? completedWorkload(object, twin, context) : object;
      if (containersOf(whole).length > containersOf(object).length)
        notChecked.push(
          `whether ${object.kind} ${twin?.name} loses a sidecar, as the files are only a part of it; the live ones are taken to stay`,
        );
      return whole;
    });
  const given = new Set(scope.targets);
  const changed = targets.filter((each) => !given.has(each));
  const reader = scope.targets.filter(saysNothing).reduce(withoutObject, withObject(scope.reader, ...changed));
  return { files: { targets, reader }, notChecked };
}

export interface Overlaid {
  notChecked: string[];
  evaluation: Evaluation;
  /** What the files bring in. */
  findings: Finding[];
}

export interface OverlayOptions {
  /** Argo CD's namespace. Others count only if the files have a plugin, a repo-server or an Application there. */
  namespace: string;
  assumeRepairs: boolean;
  /** The official images move to this release together with the files. */
  upgradeTo: Version | undefined;
}

/** Pure and synchronous: call it inside `ObjectLoader.settle`. */
export function judgeOverCluster(
  engine: Engine,
  scope: CheckScope,
  cluster: ObjectReader,
  options: OverlayOptions,
): Overlaid {
  const live = liveAround(scope.targets, cluster, options.namespace);
  const aliases = aliasesOf(scope.targets, live);
  const nameOf = (object: KubeObject): string => aliases.get(identityOf(object)) ?? identityOf(object);
  const running = asRunning(engine, live, cluster);
  const before = engine.evaluate('overlay', running.targets, running.reader);

  const { files, notChecked } = completed(scope, live, nameOf, before.context);
  const replaced = new Set(files.targets.map(nameOf));

  // A record shows that the webhook is there to repair the workload again.
  const recorded = new Set(live.filter((each) => readRecord(each)).map(identityOf));
  const isRepaired = (object: KubeObject): boolean => options.assumeRepairs || recorded.has(nameOf(object));
  const repaired = asStored(engine, files.targets.filter(isRepaired), overlaid(files.reader, cluster, replaced));
  const written = [...files.targets.filter((each) => !isRepaired(each)), ...repaired.targets];
  const stored = withSidecars(
    engine,
    [...live.filter((each) => !replaced.has(identityOf(each))), ...written],
    repaired.reader,
  );
  const { targets, reader } = options.upgradeTo === undefined ? stored : upgraded(stored, options.upgradeTo);
  const evaluation = engine.on(options.upgradeTo).evaluate('overlay', targets, reader);
  const findings = addedFindings(before.findings, evaluation.findings, nameOf);

  for (const [namespace, anchor] of new Map(
    written.filter((each) => !isApplication(each)).map((each) => [each.namespace, each]),
  )) {
    const stateOf = ({ context }: Evaluation): State => ({
      context,
      objects: context.targets.filter((each) => each.namespace === namespace),
    });
    const change = changeBetween(stateOf(before), stateOf(evaluation), {
      namespace,
      controllerRuns: true,
      mayListApplications: () => true,
    });
    if (change) findings.push(...evaluation.judgeChange(change, anchor));
  }
  if (!live.some(({ kind }) => isWorkloadKind(kind)))
    notChecked.push(
      `the earlier versions, as namespace ${options.namespace} has no Argo CD that could be seen; choose another with -n`,
    );
  return { evaluation, findings, notChecked };
}
