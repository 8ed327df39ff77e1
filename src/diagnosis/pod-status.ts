// What the kubelet says about the containers of a Pod. Kubernetes v1.34, k8s.io/api/core/v1/types.go (ContainerStatus).

import { dig, listOf, numberOf, textOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';

export interface ContainerTrouble {
  container: string;
  text: string;
  /** Which run has the log that tells why. Undefined if it never ran. */
  log: 'current' | 'previous' | undefined;
  /** It has crashed, and runs again. */
  hasRecovered: boolean;
}

const STARTING = new Set(['', 'ContainerCreating', 'PodInitializing']);

function exitOf(terminated: unknown): string {
  const exitCode = numberOf(dig(terminated, 'exitCode'));
  if (!exitCode) return '';
  return `${textOf(dig(terminated, 'reason'))}, exit status ${exitCode}: ${textOf(dig(terminated, 'message'))}`;
}

function troubleOf(status: unknown): ContainerTrouble[] {
  const container = textOf(dig(status, 'name'));
  const now = exitOf(dig(status, 'state', 'terminated'));
  if (now) return [{ container, text: now, log: 'current', hasRecovered: false }];
  // An init container that has succeeded is done, whatever its earlier runs did.
  if (dig(status, 'state', 'terminated')) return [];
  const before = exitOf(dig(status, 'lastState', 'terminated'));
  const reason = textOf(dig(status, 'state', 'waiting', 'reason'));
  if (before && (STARTING.has(reason) || reason === 'CrashLoopBackOff'))
    return [{ container, text: before, log: 'previous', hasRecovered: dig(status, 'ready') === true }];
  const text = `${reason}: ${textOf(dig(status, 'state', 'waiting', 'message'))}`;
  return STARTING.has(reason) ? [] : [{ container, text, log: undefined, hasRecovered: false }];
}

export function troublesOf({ body }: KubeObject): ContainerTrouble[] {
  return ['initContainerStatuses', 'containerStatuses'].flatMap((field) =>
    listOf(dig(body, 'status', field)).flatMap(troubleOf),
  );
}

/** A log without its routine. The debug lines of a plugin server hold the rendered manifests, Secrets too. */
export function complaintsIn(log: string): string[] {
  return log.split('\n').filter((line) => line.trim() && !/level(?:=|":")(?:info|debug|trace)/.test(line));
}
