// What a write or a deletion does to the plugins that are in use. It only ever warns.

import { isDeepStrictEqual } from 'node:util';
import { changeBetween } from '../engine/change.ts';
import type { Evaluation } from '../engine/evaluation.ts';
import type { Finding } from '../engine/finding.ts';
import { withObject, withoutObject } from '../engine/object-loader.ts';
import { asRunning, withSidecars } from '../engine/workload-plan.ts';
import { expandOperatorResource } from '../model/argocd/operator.ts';
import { mayRunArgocd } from '../model/context.ts';
import { dig } from '../model/fields.ts';
import { valueOf } from '../model/lookup.ts';
import { isOperatorOwned, isWorkloadKind, type KubeObject, WORKLOAD_KINDS } from '../model/object.ts';
import { Provenance } from '../model/provenance.ts';
import type { ObjectReader } from '../model/source.ts';
import { mentionsSidecar } from '../mutation/sidecars/requests.ts';
import { buildsSidecars } from './planner.ts';
import { type AdmissionResult, emptyResult, resultOf, type ReviewContext } from './review-context.ts';
import { warningsFor } from './wording.ts';

function workloadsIn(reader: ObjectReader, namespace: string): KubeObject[] {
  return WORKLOAD_KINDS.flatMap((kind) => valueOf(reader.list(kind, namespace)) ?? []).filter(mayRunArgocd);
}

/** The workloads whose pod spec names a ConfigMap. */
export function workloadsUsing({ name, namespace }: KubeObject, reader: ObjectReader): KubeObject[] {
  return workloadsIn(reader, namespace).filter(({ body }) =>
    JSON.stringify(dig(body, 'spec', 'template', 'spec') ?? '').includes(JSON.stringify(name)),
  );
}

/** The same cluster, once the controller has built the sidecars that the reviewed ConfigMap asks for. */
export function onceBuilt(review: ReviewContext, reader: ObjectReader): ObjectReader {
  const { engine, object, previous, settings } = review;
  const changesSidecars = buildsSidecars(settings) && [object, previous].some((each) => each && mentionsSidecar(each));
  return changesSidecars ? withSidecars(engine, workloadsIn(reader, object.namespace), reader, review).reader : reader;
}

/** The workloads that the stored version of the reviewed object stands for or is used by. */
function earlierWorkloads(
  review: ReviewContext,
  previous: KubeObject,
): { targets: KubeObject[]; reader: ObjectReader } {
  const { engine, loader, settings } = review;
  const objects = previous.kind === 'ArgoCD' ? expandOperatorResource(previous, new Provenance()) : [previous];
  const stored = withObject(loader, ...objects);
  if (isWorkloadKind(previous.kind)) return { targets: objects, reader: stored };
  const workloads = previous.kind === 'ConfigMap' ? workloadsIn(stored, previous.namespace) : objects;
  const reader = buildsSidecars(settings) ? asRunning(engine, workloads, stored).reader : stored;
  if (previous.kind === 'ConfigMap') return { targets: workloadsUsing(previous, reader), reader };
  return {
    targets: objects.flatMap((each) => valueOf(reader.get(each.kind, each.namespace, each.name)) ?? []),
    reader,
  };
}

function contentOf({ body }: KubeObject): unknown {
  return [body.data, dig(body, 'spec', 'template', 'spec'), dig(body, 'spec', 'repo')];
}

function judge(review: ReviewContext, previous: KubeObject, after: Evaluation): Finding[] {
  const { engine, loader, object, settings, user } = review;
  const { targets, reader } = earlierWorkloads(review, previous);
  const { context } = after;
  const later =
    object.kind === 'ConfigMap'
      ? workloadsIn(context.reader, object.namespace).filter(({ name }) => targets.some((each) => each.name === name))
      : context.targets;
  const change = changeBetween(
    { objects: targets, context: engine.context(reader, targets) },
    { objects: later, context },
    {
      namespace: object.namespace,
      controllerRuns: buildsSidecars(settings),
      mayListApplications: (namespace) => user !== undefined && loader.mayListApplications(user, namespace),
    },
  );
  return change ? after.judgeChange(change, object) : [];
}

/** `after` judged the written object, or for a ConfigMap the workloads that use it. */
export function changeFindings(review: ReviewContext, after: Evaluation): Finding[] {
  const { object, previous } = review;
  // A change to the operator's workload was reviewed as one to its ArgoCD resource.
  if (!previous || isOperatorOwned(object) || isDeepStrictEqual(contentOf(object), contentOf(previous))) return [];
  return judge(review, previous, after);
}

/** The review's object is the ConfigMap that is deleted. */
export function reviewDeletion(review: ReviewContext): AdmissionResult {
  const { engine, loader, object } = review;
  const after = engine.evaluate('admission', [], onceBuilt(review, withoutObject(loader, object)), review);
  const findings = judge(review, object, after).filter(({ severity }) => severity !== 'info');
  return { ...emptyResult(), ...resultOf(after), findings, warnings: findings.flatMap((each) => warningsFor(each)) };
}
