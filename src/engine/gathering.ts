import { type Lookup, present } from '../model/lookup.ts';
import type { Kind, KubeObject } from '../model/object.ts';
import type { Access, AccessQuestion, Answer, Neighbours, ObjectSource } from '../model/source.ts';
import { LIMITS } from '../text/limits.ts';

/** The answers of a source so far, by question. Several reviews may share them. */
export type Answers = Map<string, Answer<unknown>>;

export interface Unread {
  what: string;
  reason: string;
  /** Unknown by configuration, and not through a failure. */
  expected: boolean;
}

const PENDING: Lookup<never> = { state: 'unknown', reason: 'no answer in time' };
const TOO_MANY: Lookup<never> = { state: 'unknown', reason: `more than ${LIMITS.lookups} lookups` };

export interface GatheringOptions {
  answers?: Answers;
  /** On the clock of `performance.now()`. */
  deadline?: number;
  mostLookups?: number;
}

/**
 * Lets pure code use a slow source. A question with no answer yet is unknown for now and is sent off;
 * `settle` waits for each round of them together and computes again, until none is open.
 */
export class Gathering implements Neighbours {
  readonly answers: Answers;
  private open: Promise<unknown>[] = [];
  private gaps = new Map<string, Unread>();
  private asked = 0;

  constructor(
    private readonly source: ObjectSource,
    private readonly options: GatheringOptions = {},
  ) {
    this.answers = options.answers ?? new Map();
  }

  /** What the last computation asked for and did not get. */
  get unread(): Unread[] {
    return [...this.gaps.values()];
  }

  get(kind: Kind, namespace: string, name: string): Lookup<KubeObject> {
    return this.ask(`${kind} ${namespace}/${name}`, () => this.source.get(kind, namespace, name));
  }

  list(kind: Kind, namespace: string): Lookup<readonly KubeObject[]> {
    return this.ask(`the ${kind}s of ${namespace || 'all namespaces'}`, () => this.source.list(kind, namespace));
  }

  can(question: AccessQuestion): Lookup<Access> {
    const { account, verb, resource, namespace, name } = question;
    return this.ask(
      `whether ${account.namespace}/${account.name} may ${verb} ${resource} ${namespace || '*'}/${name || '*'}`,
      () => this.source.can(question),
    );
  }

  async settle<T>(compute: () => T): Promise<T> {
    for (let round = 0; ; round++) {
      this.open = [];
      this.gaps = new Map();
      const result = compute();
      const left = (this.options.deadline ?? Infinity) - performance.now();
      if (this.open.length === 0 || left <= 0 || round >= LIMITS.lookupRounds) return result;
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise(
        (resolve) => (timer = Number.isFinite(left) ? setTimeout(resolve, left + 1) : undefined),
      );
      await Promise.race([Promise.all(this.open), late]);
      clearTimeout(timer);
    }
  }

  private ask<T>(what: string, send: () => Answer<T>): Lookup<T> {
    let answer = this.answers.get(what) as Answer<T> | undefined;
    if (!answer && this.asked >= (this.options.mostLookups ?? Infinity)) answer = TOO_MANY;
    else if (!answer && performance.now() >= (this.options.deadline ?? Infinity)) answer = PENDING;
    else if (!answer) {
      this.asked++;
      answer = send();
      if (answer instanceof Promise) answer = answer.then((lookup) => (this.answers.set(what, lookup), lookup));
      this.answers.set(what, answer);
    }
    if (answer instanceof Promise && !this.gaps.has(what)) this.open.push(answer);
    const lookup = answer instanceof Promise ? PENDING : answer;
    if (lookup.state === 'unknown' && lookup.reason)
      this.gaps.set(what, { what, reason: lookup.reason, expected: lookup.expected === true });
    return lookup;
  }
}

/** The neighbours as they will be once these objects are stored. */
export function withObject(neighbours: Neighbours, ...objects: KubeObject[]): Neighbours {
  const find = (kind: Kind, namespace: string, name: string): KubeObject | undefined =>
    objects.find((object) => object.kind === kind && object.name === name && object.namespace === namespace);
  return {
    get(kind, namespace, name) {
      const object = find(kind, namespace, name);
      return object ? present(object) : neighbours.get(kind, namespace, name);
    },
    list(kind, namespace) {
      const stored = neighbours.list(kind, namespace);
      const own = objects.filter(
        (object) => object.kind === kind && (namespace === '' || namespace === object.namespace),
      );
      if (stored.state !== 'present' || own.length === 0) return stored;
      return present([...stored.value.filter((other) => !find(kind, other.namespace, other.name)), ...own]);
    },
    can: (question) => neighbours.can(question),
  };
}
