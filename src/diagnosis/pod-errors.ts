// Reads the Events and logs of the repo-server's Pods.

import { dig, listOf, textOf } from '../model/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { isReady } from '../model/pod/readiness.ts';
import type { Api } from '../sources/cluster/api.ts';
import { objectPath } from '../sources/cluster/paths.ts';
import { FORBIDDEN } from '../sources/cluster/response.ts';
import { LIMITS } from '../text/limits.ts';
import { messageOf } from '../text/quote.ts';
import type { Observation } from './diagnosis.ts';
import { readFailure } from './failure.ts';
import { complaintsIn, type ContainerTrouble, troublesOf } from './pod-status.ts';

const TAIL_LINES = 200;
const LAST_LINES = 5;
const MOST_EVENTS = 3;

export class PodErrors {
  readonly notChecked: string[] = [];

  constructor(private readonly api: Api) {}

  /** Why a Pod is not ready. A container that runs again counts only if it is one of `watched`. */
  async ofPod(pod: KubeObject, watched: readonly string[]): Promise<Observation[]> {
    const troubles = troublesOf(pod).filter(
      ({ container, hasRecovered }) => !hasRecovered || watched.includes(container),
    );
    const ofContainers = await Promise.all(troubles.map((trouble) => this.ofContainer(pod, trouble)));
    return [...ofContainers, ...(isReady(pod) ? [] : await this.ofEvents(pod))];
  }

  /** The last error in the log of a running container that passes a test. */
  async ofLog(pod: KubeObject, container: string, passes: (line: string) => boolean): Promise<Observation[]> {
    const line = (await this.complaints(pod, container, false)).findLast(
      (each) => /level(?:=|":")(?:error|fatal)/.test(each) && passes(each),
    );
    const origin = `Log of container ${container} in Pod ${pod.name}, which all Applications share`;
    return line === undefined ? [] : [{ origin, failure: readFailure(line), about: 'log' }];
  }

  private async ofContainer(pod: KubeObject, trouble: ContainerTrouble): Promise<Observation> {
    const { container, text, log, hasRecovered } = trouble;
    const lines = log ? await this.complaints(pod, container, log === 'previous') : [];
    // The status may hold the end of the log already.
    const said = lines.slice(-LAST_LINES).filter((line) => !text.includes(line));
    return {
      origin: `Container ${container} of Pod ${pod.name}${hasRecovered ? ', before its last restart' : ''}`,
      failure: { ...readFailure([...complaintsIn(text), ...said].join('\n')), container },
      about: 'pod',
    };
  }

  private async ofEvents({ namespace, name, body }: KubeObject): Promise<Observation[]> {
    const selector = encodeURIComponent(`involvedObject.uid=${textOf(dig(body, 'metadata', 'uid'))},type=Warning`);
    const path = `/api/v1/namespaces/${namespace}/events?limit=100&fieldSelector=${selector}`;
    const events = listOf(dig(await this.read(`the Events of Pod ${namespace}/${name}`, path), 'items'));
    // The status of the container says more than these do.
    return events
      .filter((event) => !['BackOff', 'Unhealthy'].includes(textOf(dig(event, 'reason'))))
      .slice(-MOST_EVENTS)
      .map((event) => ({
        origin: `Event of Pod ${name}`,
        failure: readFailure(`${textOf(dig(event, 'reason'))}: ${textOf(dig(event, 'message'))}`),
        about: 'pod',
      }));
  }

  private async complaints(pod: KubeObject, container: string, previous: boolean): Promise<string[]> {
    const query = `container=${encodeURIComponent(container)}&tailLines=${TAIL_LINES}&limitBytes=${LIMITS.errorText}`;
    const what = `the log of container ${container} in Pod ${pod.namespace}/${pod.name}`;
    const log = await this.read(what, `${objectPath(pod)}/log?${query}&previous=${previous}`);
    // A log of one line of JSON arrives parsed.
    return complaintsIn(typeof log === 'string' ? log : (JSON.stringify(log) ?? ''));
  }

  private async read(what: string, path: string): Promise<unknown> {
    try {
      const { status, body } = await this.api.request('GET', path);
      if (status < 300) return body;
      this.notChecked.push(`${what}: ${status === 403 ? FORBIDDEN : `the API server answered ${status}`}`);
    } catch (error) {
      this.notChecked.push(`${what}: ${messageOf(error)}`);
    }
    return undefined;
  }
}
