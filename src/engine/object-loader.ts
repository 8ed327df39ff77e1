import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ABSENT, type Lookup, present, valueOf } from '../model/lookup.ts';
import type { Kind, KubeObject } from '../model/object.ts';
import { type Identity, identityOf, ObjectSet } from '../model/object-set.ts';
import type {
  Access,
  AccessQuestion,
  Answer,
  ImageSource,
  ObjectReader,
  ObjectSource,
  Search,
  User,
} from '../model/source.ts';
import { LIMITS } from '../text/limits.ts';
import { shorten } from '../text/quote.ts';

/** The answers of a source so far, by question. Several reviews may share them. */
export type Answers = Map<string, Answer<unknown>>;

export interface Unread {
  /** Undefined for an access review or an image. */
  kind: Kind | undefined;
  what: string;
  reason: string;
  /** The settings forbid the read, and nothing failed. */
  expected: boolean;
}

/** An object that should have been read. A write that rests on it waits, even if the right is missing. */
export function isFailedRead({ kind, expected }: Unread): boolean {
  return kind !== undefined && !expected;
}

const PENDING: Lookup<never> = { state: 'unknown', reason: 'no answer in time' };
const TOO_MANY: Lookup<never> = { state: 'unknown', reason: `more than ${LIMITS.lookups} lookups` };

const PRELOAD_WAIT_MS = 20;

function describe({ kind, namespace, name }: Identity): string {
  return `${kind} ${namespace}/${name}`;
}

export interface ObjectLoaderOptions {
  answers?: Answers;
  /** On the clock of `performance.now()`. */
  deadline?: number;
  mostLookups?: number;
  images?: ImageSource | undefined;
}

/**
 * Lets synchronous rules read from an asynchronous source. The first lookup of an object returns unknown and starts a
 * request. `settle` waits for all the requests of a round and computes again, until no request is left.
 */
export class ObjectLoader implements ObjectReader {
  readonly answers: Answers;
  readonly image: ObjectReader['image'];
  /** Not shared with other reviews, because a tag may have moved. */
  private readonly imageAnswers: Answers = new Map();
  private open = new Set<Promise<unknown>>();
  private searches: (() => unknown)[] = [];
  private readonly searched: string[] = [];
  private gaps = new Map<string, Unread>();
  private standIns: ObjectSet | undefined;
  private asked = 0;

  constructor(
    private readonly source: ObjectSource,
    private readonly options: ObjectLoaderOptions = {},
  ) {
    this.answers = options.answers ?? new Map();
    const { images } = options;
    this.image =
      images &&
      ((question) => {
        const what = `image ${shorten(question.reference, 120)}`;
        const key = `${question.reference} ${question.nodes.join()}`;
        return this.ask(undefined, what, () => images(question), key, this.imageAnswers);
      });
  }

  /** What the last computation asked for and did not get. */
  get unread(): Unread[] {
    return [...this.gaps.values()];
  }

  /** Reuses the finished searches of another loader, as they cost too much to repeat. */
  adoptSearches(other: ObjectLoader): void {
    for (const key of other.searched) {
      const answer = other.answers.get(key);
      if (!answer || answer instanceof Promise) continue;
      this.answers.set(key, answer);
      this.searched.push(key);
    }
  }

  get(kind: Kind, namespace: string, name: string): Lookup<KubeObject> {
    const standIn = this.standIns?.get(kind, namespace, name);
    if (standIn?.state === 'present') return standIn;
    return this.ask(kind, describe({ kind, namespace, name }), () => this.source.get(kind, namespace, name));
  }

  list(kind: Kind, namespace: string, search?: Search): Lookup<readonly KubeObject[]> {
    const what = `the ${kind}s of ${namespace || 'all namespaces'}`;
    if (!search || this.answers.has(what)) return this.ask(kind, what, () => this.source.list(kind, namespace));
    const key = `${search.enough} of ${what} that match ${search.key}`;
    const ask = (): Lookup<readonly KubeObject[]> =>
      this.ask(
        kind,
        what,
        () => this.source.list(kind, namespace, { ...search, deadline: this.options.deadline }),
        key,
      );
    if (this.answers.has(key) || this.asked >= (this.options.mostLookups ?? Infinity)) return ask();
    this.searches.push(() => {
      if (!this.answers.has(key)) this.searched.push(key);
      ask();
    });
    return this.noted(kind, what, PENDING);
  }

  can(question: AccessQuestion): Lookup<Access> {
    const { account, verb, resource, namespace, name } = question;
    return this.ask(
      undefined,
      `whether ${account.namespace}/${account.name} may ${verb} ${resource} ${namespace || '*'}/${name || '*'}`,
      () => this.source.can(question),
    );
  }

  /** False until it is known. */
  mayListApplications(user: User, namespace: string): boolean {
    const what = `whether the author may list the Applications of ${namespace}`;
    const send = (): Answer<boolean> => this.source.mayListApplications?.(user, namespace) ?? present(false);
    return valueOf(this.ask(undefined, what, send, `${what} ${JSON.stringify(user)}`)) === true;
  }

  async settle<T>(compute: () => T): Promise<T> {
    for (let round = 0; ; round++) {
      const result = this.round(compute);
      const left = (this.options.deadline ?? Infinity) - performance.now();
      if (!this.isWaiting || left <= 0 || round >= LIMITS.lookupRounds) return result;
      // A search is costly, so it waits for the other answers, which may make it needless.
      if (this.open.size === 0) for (const send of this.searches) send();
      await this.awaitAnswers(left + 1);
    }
  }

  /**
   * Reads ahead what the rules are sure to ask for, which saves them one round. It waits only briefly, so that one slow
   * read does not hold back the others.
   */
  async preload(wanted: readonly Identity[]): Promise<void> {
    this.getAll(wanted);
    if (this.open.size > 0) await this.awaitAnswers(PRELOAD_WAIT_MS);
  }

  /** An object that has been read already. It sends no request, and notes no gap. */
  peek(wanted: Identity): KubeObject | undefined {
    const answer = this.answers.get(describe(wanted)) as Answer<KubeObject> | undefined;
    return answer && !(answer instanceof Promise) ? valueOf(answer) : undefined;
  }

  /**
   * Computes once on earlier copies of some objects, while it reads them again. Undefined unless they arrive soon and
   * unchanged, and nothing else had to be read.
   */
  async speculate<T extends object>(copies: readonly KubeObject[], compute: () => T): Promise<T | undefined> {
    if (this.getAll(copies).length === copies.length) return undefined;
    // The requests leave only when the event loop turns.
    await setImmediate();
    const result = this.round(compute, new ObjectSet(copies));
    if (this.isWaiting) return undefined;
    const gaps = new Map(this.gaps);
    await this.preload(copies);
    this.gaps = gaps;
    return copies.every((copy) => isDeepStrictEqual(this.peek(copy), copy)) ? result : undefined;
  }

  private get isWaiting(): boolean {
    return this.open.size + this.searches.length > 0;
  }

  private round<T>(compute: () => T, standIns?: ObjectSet): T {
    this.open = new Set();
    this.searches = [];
    this.gaps = new Map();
    this.standIns = standIns;
    try {
      return compute();
    } finally {
      this.standIns = undefined;
    }
  }

  /** Those that are known to exist. */
  private getAll(wanted: readonly Identity[]): KubeObject[] {
    return wanted.flatMap(({ kind, namespace, name }) => valueOf(this.get(kind, namespace, name)) ?? []);
  }

  private async awaitAnswers(mostMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((resolve) => (timer = Number.isFinite(mostMs) ? setTimeout(resolve, mostMs) : undefined));
    await Promise.race([Promise.all(this.open), late]);
    clearTimeout(timer);
  }

  private ask<T>(
    kind: Kind | undefined,
    what: string,
    send: () => Answer<T>,
    key = what,
    answers = this.answers,
  ): Lookup<T> {
    let answer = answers.get(key) as Answer<T> | undefined;
    if (!answer && this.asked >= (this.options.mostLookups ?? Infinity)) answer = TOO_MANY;
    else if (!answer && performance.now() >= (this.options.deadline ?? Infinity)) answer = PENDING;
    else if (!answer) {
      this.asked++;
      answer = send();
      if (answer instanceof Promise) answer = answer.then((lookup) => (answers.set(key, lookup), lookup));
      answers.set(key, answer);
    }
    if (answer instanceof Promise) this.open.add(answer);
    return this.noted(kind, what, answer instanceof Promise ? PENDING : answer);
  }

  private noted<T>(kind: Kind | undefined, what: string, lookup: Lookup<T>): Lookup<T> {
    if (lookup.state === 'unknown' && lookup.reason)
      this.gaps.set(what, { kind, what, reason: lookup.reason, expected: lookup.expected === true });
    return lookup;
  }
}

/** A reader that sees the cluster as it will be once these objects are stored. */
export function withObject(reader: ObjectReader, ...objects: KubeObject[]): ObjectReader {
  const find = (kind: Kind, namespace: string, name: string): KubeObject | undefined =>
    objects.find((object) => object.kind === kind && object.name === name && object.namespace === namespace);
  return {
    get(kind, namespace, name) {
      const object = find(kind, namespace, name);
      return object ? present(object) : reader.get(kind, namespace, name);
    },
    list(kind, namespace, search) {
      const own = objects.filter(
        (object) => object.kind === kind && (namespace === '' || namespace === object.namespace),
      );
      // A match may be the stored version of one of these objects, which no longer counts.
      const stored = reader.list(kind, namespace, search && { ...search, enough: search.enough + own.length });
      if (stored.state !== 'present' || own.length === 0) return stored;
      return present([...stored.value.filter((other) => !find(kind, other.namespace, other.name)), ...own]);
    },
    can: (question) => reader.can(question),
    image: reader.image,
  };
}

/** A reader that sees the cluster as it will be once an object is deleted. */
export function withoutObject(reader: ObjectReader, object: KubeObject): ObjectReader {
  const isDeleted = (other: Identity): boolean => identityOf(other) === identityOf(object);
  return {
    get: (kind, namespace, name) => (isDeleted({ kind, namespace, name }) ? ABSENT : reader.get(kind, namespace, name)),
    list(kind, namespace, search) {
      const stored = reader.list(kind, namespace, search);
      return stored.state === 'present' ? present(stored.value.filter((each) => !isDeleted(each))) : stored;
    },
    can: (question) => reader.can(question),
    image: reader.image,
  };
}
