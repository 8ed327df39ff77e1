import type { Engine } from '../engine/engine.ts';
import { ObjectLoader, type Unread } from '../engine/object-loader.ts';
import { withOperatorWording } from '../model/argocd/operator.ts';
import { Budget } from '../model/budget.ts';
import { dig, isMap } from '../model/fields.ts';
import {
  isApplication,
  isWorkload,
  isWorkloadKind,
  kindOf,
  type KubeObject,
  objectOf,
  WORKLOAD_KINDS,
} from '../model/object.ts';
import { identityOf } from '../model/object-set.ts';
import type { ImageNeed, ImageSource, ObjectSource } from '../model/source.ts';
import { readRecord } from '../mutation/record.ts';
import { LIMITS } from '../text/limits.ts';
import { messageOf, printable, shorten } from '../text/quote.ts';
import { reviewDeletion } from './change.ts';
import { mutate } from './mutate.ts';
import { ReadAhead } from './read-ahead.ts';
import { RecentReads } from './recent-reads.ts';
import type {
  AdmissionRequest,
  AdmissionResponse,
  Decision,
  Reviewer,
  ReviewerSettings,
  WebhookType,
} from './review.ts';
import { type AdmissionResult, emptyResult, type ReviewContext } from './review-context.ts';
import { validate } from './validate.ts';
import { denialStatus, fitWarnings, warningForUnread } from './wording.ts';

// The rest of a review's time is for deciding on what was read.
const SHARE_FOR_LOOKUPS = 0.8;

const JUDGED = new Set<string>([...WORKLOAD_KINDS, 'Pod', 'ConfigMap', 'Application', 'ApplicationSet', 'ArgoCD']);

function objectIn(request: AdmissionRequest, body: unknown): KubeObject | undefined {
  const kind = JUDGED.has(request.kind.kind) ? kindOf(request.kind.kind, request.kind.group ?? '') : undefined;
  if (!kind || !isMap(body)) return undefined;
  const object = objectOf(kind, body, 'default');
  return withOperatorWording({
    ...object,
    namespace: request.namespace || object.namespace,
    name: object.name || (request.name ?? ''),
  });
}

/** Undefined for a request that is not judged. */
function judgeOf(
  webhook: WebhookType,
  { operation, subResource }: AdmissionRequest,
  object: KubeObject,
): ((review: ReviewContext) => AdmissionResult) | undefined {
  if (subResource || operation === 'CONNECT' || dig(object.body, 'metadata', 'deletionTimestamp')) return undefined;
  if (operation !== 'DELETE') return webhook === 'validate' ? validate : mutate;
  return webhook === 'validate' && object.kind === 'ConfigMap' ? reviewDeletion : undefined;
}

function auditAnnotations(result: AdmissionResult, unread: readonly Unread[]): Record<string, string> {
  const annotations: Record<string, string> = {};
  const list = (key: string, items: readonly string[]): void => {
    if (items.length > 0) annotations[key] = [...new Set(items)].join(',');
  };
  list(
    'denied',
    result.denials.map(({ rule }) => rule),
  );
  list(
    'findings',
    result.findings.map(({ rule }) => rule),
  );
  list('repairs', result.repairs);
  list('ignored', result.ignored);
  list(
    'unchecked',
    unread.slice(0, 10).map(({ what }) => printable(shorten(what, 200))),
  );
  return annotations;
}

function decide(
  request: AdmissionRequest,
  object: KubeObject | undefined,
  result: AdmissionResult,
  unread: readonly Unread[],
): Decision {
  const { denials, patch, findings, repairs, ignored, crashes } = result;
  // A read that the settings forbid would be a warning on every reply, so it is mentioned only with a finding.
  const mentioned = unread.filter(({ expected }) => !expected || findings.length > 0);
  const notes = [
    ...crashes
      .slice(0, 3)
      .map(({ rule }) => `cmp-guard skipped [${rule}] after an internal error; please report this.`),
    ...(mentioned.length > 0 ? [warningForUnread(mentioned)] : []),
  ];
  const response: AdmissionResponse = { uid: request.uid, allowed: denials.length === 0 };
  if (result.warnings.length + notes.length > 0) response.warnings = fitWarnings(result.warnings, notes);
  if (object && denials.length > 0) response.status = denialStatus(denials, object, request.operation);
  if (patch.length > 0)
    Object.assign(response, { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') });
  if (findings.length + repairs.length + ignored.length + unread.length > 0)
    response.auditAnnotations = auditAnnotations(result, unread);
  const passed = response.patch ? 'patched' : response.warnings ? 'warned' : object ? 'allowed' : 'skipped';
  return {
    response,
    result: response.allowed ? passed : 'denied',
    object: { kind: request.kind.kind, namespace: request.namespace ?? '', name: object?.name ?? request.name ?? '' },
    findings: findings.map(({ rule, severity }) => ({ rule, severity })),
    repairs,
    ignored,
    crashes,
  };
}

/** A denial, a patch, or a repair that may be missing must not depend on an earlier review's reads. */
function needsFreshReads(
  { denials, patch, findings }: AdmissionResult,
  webhook: WebhookType,
  unread: readonly Unread[],
): boolean {
  const mayLackRepair = findings.length > 0 || unread.some(({ expected }) => !expected);
  return denials.length > 0 || patch.length > 0 || (webhook === 'mutate' && mayLackRepair);
}

export function createReviewer(
  engine: Engine,
  source: ObjectSource,
  settings: ReviewerSettings,
  imagesFor?: (need: ImageNeed) => ImageSource,
): Reviewer {
  const recent = new RecentReads();
  const readAhead = new ReadAhead();
  return async (webhook, request, budgetMs) => {
    const deadline = performance.now() + budgetMs * SHARE_FOR_LOOKUPS;
    const object = objectIn(request, request.operation === 'DELETE' ? request.oldObject : request.object);
    const judge = object && judgeOf(webhook, request, object);
    if (!object || !judge) return decide(request, undefined, emptyResult(), []);
    const previous = request.operation === 'UPDATE' ? objectIn(request, request.oldObject) : undefined;
    const dryRun = request.dryRun === true;
    // There can be thousands of Applications, and their reviews all read the same objects.
    const key = `${isApplication(object) ? `Application/${object.namespace}` : identityOf(object)}/${dryRun}`;
    // Every review reads ConfigMaps, and those of ConfigMaps and Applications read workloads.
    if (object.kind === 'ConfigMap') recent.forgetIn(object.namespace, (other) => other !== key);
    else if (isWorkloadKind(object.kind))
      recent.forgetIn(object.namespace, (other) => /^(?:ConfigMap|Application)\//.test(other));
    // A stale read could keep an addition that has to go, with no patch to show for it.
    if (webhook === 'mutate' && readRecord(object)) recent.forget(key);
    // The owner of an Application can do nothing about a host, and a repair must not wait for one.
    const namesHosts = webhook === 'validate' && !isApplication(object);
    const images = imagesFor?.({ deadline, decides: !isApplication(object), namesHosts });
    try {
      for (let earlier: ObjectLoader | undefined; ;) {
        const { answers, reused } = recent.open(key, object.namespace);
        const loader = new ObjectLoader(source, { answers, deadline, mostLookups: LIMITS.lookups, images });
        if (earlier) loader.adoptSearches(earlier);
        earlier = loader;
        const newAttempt = (): (() => AdmissionResult) => {
          const review = {
            engine,
            settings,
            object,
            previous,
            dryRun,
            user: request.userInfo,
            loader,
            budget: Budget.forReview(),
          };
          return () => judge(review);
        };
        const result = await (isWorkload(object)
          ? readAhead.settle(loader, object, newAttempt)
          : loader.settle(newAttempt()));
        if (!reused || !needsFreshReads(result, webhook, loader.unread))
          return decide(request, object, result, loader.unread);
        recent.forget(key);
      }
    } catch (error) {
      return decide(request, object, { ...emptyResult(), crashes: [{ rule: 'review', error: messageOf(error) }] }, []);
    }
  };
}
