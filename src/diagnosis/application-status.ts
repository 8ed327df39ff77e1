// What an Application says about itself. Argo CD v3.5.1, pkg/apis/application/v1alpha1/types.go (ApplicationStatus).

import { sourceTypesOf } from '../model/argocd/source-type.ts';
import { dig, listOf, textOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { LIMITS } from '../text/limits.ts';
import type { Observation } from './diagnosis.ts';
import { readFailure } from './failure.ts';

const MOST_ERRORS = 5;

function statusText({ body }: KubeObject, ...path: string[]): string {
  return textOf(dig(body, 'status', ...path));
}

/** The errors of the last sync, unless the Application has come into sync since. */
function operationErrors(application: KubeObject): [origin: string, text: string][] {
  const phase = statusText(application, 'operationState', 'phase');
  const isRetrying = phase === 'Running' && Boolean(dig(application.body, 'status', 'operationState', 'retryCount'));
  const hasFailed = phase === 'Failed' || phase === 'Error' || isRetrying;
  if (!hasFailed || statusText(application, 'sync', 'status') === 'Synced') return [];
  return [['Last operation', statusText(application, 'operationState', 'message')]];
}

export function errorsOfApplication(application: KubeObject): Observation[] {
  const conditions = listOf(dig(application.body, 'status', 'conditions'))
    .filter((condition) => textOf(dig(condition, 'type')).endsWith('Error'))
    .map((condition) => [`Condition ${textOf(dig(condition, 'type'))}`, textOf(dig(condition, 'message'))] as const);
  // A condition is renewed at each refresh, and an operation may be from before the last change.
  const isRenderBroken = conditions.some(([origin]) => !origin.endsWith('SyncError'));
  return [...conditions, ...(isRenderBroken ? [] : operationErrors(application))]
    .slice(0, MOST_ERRORS)
    .map(([origin, text]) => ({ origin, failure: readFailure(text.slice(0, LIMITS.errorText)), about: 'application' }));
}

export function stateOf(application: KubeObject): string {
  const label = `Application ${application.namespace}/${application.name}`;
  const sync = statusText(application, 'sync', 'status');
  if (!sync) return `${label} has no sync status: no application controller has compared it yet.`;
  return `${label} has the sync status ${sync} and the health ${statusText(application, 'health', 'status') || 'Unknown'}.`;
}

/** A render that succeeds with no output leaves no error. */
export function emptyRender(application: KubeObject): Observation[] {
  const isEmpty =
    sourceTypesOf(application).includes('Plugin') &&
    listOf(dig(application.body, 'status', 'resources')).every((each) => dig(each, 'requiresPruning') === true);
  const failure = readFailure('The plugin succeeded, and gave no resources.');
  return isEmpty ? [{ origin: 'Resources', failure, about: 'application' }] : [];
}
