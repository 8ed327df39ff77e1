import { dig, textOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { type Api, StatusError } from '../sources/cluster/api.ts';
import { apiVersionOf } from '../sources/cluster/paths.ts';
import { printable, shorten } from '../text/quote.ts';
import { digestOf } from './digest.ts';

export interface ObjectReference {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
}

export interface Event {
  about: ObjectReference;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** Tells apart two occasions that have the same message. */
  occasion?: unknown;
}

/** events.k8s.io allows a note of 1 kB. The core API, which is used here, has no limit of its own. */
const MESSAGE_LENGTH = 1000;

export function referenceTo({ kind, namespace, name, body }: KubeObject): ObjectReference {
  return { apiVersion: apiVersionOf(kind), kind, namespace, name, uid: textOf(dig(body, 'metadata', 'uid')) };
}

/** The name follows from the content, so the API server refuses a repeat, whichever replica sends it. */
export function nameOfEvent({ about, reason, message, occasion }: Event): string {
  const stem = about.name.slice(0, 200).replace(/[.-]+$/, '');
  return `${stem}.${digestOf(about.uid, reason, message, occasion)}`;
}

/** Resolves to false if the Event was there already. */
export async function createEvent(api: Api, event: Event): Promise<boolean> {
  const { about, type, reason, message } = event;
  const now = new Date().toISOString();
  const body = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: nameOfEvent(event) },
    involvedObject: about,
    type,
    reason,
    message: printable(shorten(message, MESSAGE_LENGTH)),
    source: { component: 'cmp-guard' },
    reportingComponent: 'cmp-guard',
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  const response = await api.request('POST', `/api/v1/namespaces/${about.namespace}/events`, { body, patient: true });
  if (response.status >= 300 && response.status !== 409) throw new StatusError('create an Event', response);
  return response.status !== 409;
}
