import type { Api } from './api.ts';
import { dig, type Fields, isMap, listOf, textOf } from '../model/fields.ts';
import { ABSENT, type Lookup, present, UNSEEN, valueOf } from '../model/lookup.ts';
import { type Kind, KINDS, type KubeObject, objectOf, isWorkloadKind } from '../model/object.ts';
import { principalsOf } from '../model/rbac.ts';
import type { Access, AccessQuestion, Answer, ObjectSource } from '../model/source.ts';
import { messageOf } from '../text/quote.ts';

export interface ClusterSourceOptions {
  /** Where it may read. Undefined for anywhere. */
  namespaces?: readonly string[] | undefined;
  /** Where it may read Applications too. */
  applicationNamespaces?: readonly string[] | undefined;
  readSecrets: boolean;
  timeoutMs: number;
  /** A list that is longer is unknown. */
  mostPages: number;
  onFailure?: ((kind: string) => void) | undefined;
  /** Drops listed objects page by page, to save memory. */
  keeps?: (object: KubeObject) => boolean;
  onPage?: (kind: Kind, count: number) => void;
}

const PAGE_SIZE = 500;
const VERSIONS: Partial<Record<Kind, string>> = {
  HorizontalPodAutoscaler: 'v2',
  Application: 'v1alpha1',
  ApplicationSet: 'v1alpha1',
  ArgoCD: 'v1beta1',
};

// Names come from users' manifests, and must not be able to steer a request to another path.
const NAME = /^[\w:][\w.:-]{0,252}$/;

const OUTSIDE: Lookup<never> = { state: 'unknown', reason: 'outside the namespaces that it may read', expected: true };
const SECRETS_OFF: Lookup<never> = {
  state: 'unknown',
  reason: 'reading Secrets is off (--read-secrets)',
  expected: true,
};

function collectionPath(kind: Kind, namespace: string): string {
  const root = KINDS[kind] ? `/apis/${KINDS[kind]}/${VERSIONS[kind] ?? 'v1'}` : '/api/v1';
  return `${root}${namespace && `/namespaces/${namespace}`}/${kind.toLowerCase()}s`;
}

/** Neighbours from a live API server. It only reads, and keeps nothing. */
export class ClusterSource implements ObjectSource {
  constructor(
    private readonly api: Api,
    private readonly options: ClusterSourceOptions,
  ) {}

  get(kind: Kind, namespace: string, name: string): Answer<KubeObject> {
    if (!this.mayRead(kind, namespace)) return OUTSIDE;
    if (kind === 'Secret' && !this.options.readSecrets) return SECRETS_OFF;
    if (!NAME.test(name)) return ABSENT;
    return this.send(kind, 'GET', `${collectionPath(kind, namespace)}/${name}`).then((reply) =>
      reply.state === 'present' ? present(objectOf(kind, reply.value, namespace)) : reply,
    );
  }

  list(kind: Kind, namespace: string): Answer<readonly KubeObject[]> {
    const { namespaces } = this.options;
    // Every Argo CD is in the listed namespaces, so their workloads are all that matter. Its Applications need not be.
    if (!namespace && namespaces) return isWorkloadKind(kind) ? this.listEach(kind, namespaces) : OUTSIDE;
    return !namespace || this.mayRead(kind, namespace) ? this.listPages(kind, namespace) : OUTSIDE;
  }

  can({ account, verb, resource, namespace, name }: AccessQuestion): Answer<Access> {
    if (namespace ? !this.mayRead('Role', namespace) : this.options.namespaces) return OUTSIDE;
    // An access review does not infer the groups.
    const [user, ...groups] = principalsOf(account);
    const kind = namespace ? 'LocalSubjectAccessReview' : 'SubjectAccessReview';
    const path = `/apis/authorization.k8s.io/v1${namespace && `/namespaces/${namespace}`}/${kind.toLowerCase()}s`;
    const body = {
      apiVersion: 'authorization.k8s.io/v1',
      kind,
      spec: { user, groups, resourceAttributes: { namespace, verb, resource, name } },
    };
    return this.send('AccessReview', 'POST', path, body).then((reply) =>
      reply.state === 'present'
        ? present({ allowed: dig(reply.value, 'status', 'allowed') === true })
        : reply.state === 'absent'
          ? UNSEEN
          : reply,
    );
  }

  private mayRead(kind: Kind, namespace: string): boolean {
    const { namespaces, applicationNamespaces } = this.options;
    if (!NAME.test(namespace)) return false;
    return (
      !namespaces ||
      namespaces.includes(namespace) ||
      (kind.startsWith('Application') && applicationNamespaces?.includes(namespace) === true)
    );
  }

  private async listEach(kind: Kind, namespaces: readonly string[]): Promise<Lookup<readonly KubeObject[]>> {
    const lists = await Promise.all(namespaces.map((namespace) => this.listPages(kind, namespace)));
    return lists.find(({ state }) => state === 'unknown') ?? present(lists.flatMap((list) => valueOf(list) ?? []));
  }

  private async listPages(kind: Kind, namespace: string): Promise<Lookup<readonly KubeObject[]>> {
    const objects: KubeObject[] = [];
    let next = '';
    for (let page = 0; page < this.options.mostPages; page++) {
      const reply = await this.send(
        kind,
        'GET',
        `${collectionPath(kind, namespace)}?limit=${PAGE_SIZE}${next && `&continue=${encodeURIComponent(next)}`}`,
      );
      // A kind whose definition is not installed has no objects.
      if (reply.state !== 'present') return reply.state === 'absent' ? present(objects) : reply;
      const items = listOf(reply.value.items).filter(isMap);
      objects.push(...items.map((item) => objectOf(kind, item, namespace)).filter(this.options.keeps ?? (() => true)));
      this.options.onPage?.(kind, items.length);
      next = textOf(dig(reply.value, 'metadata', 'continue'));
      if (!next) return present(objects);
    }
    return { state: 'unknown', reason: `more than ${this.options.mostPages * PAGE_SIZE} of them` };
  }

  private async send(kind: string, method: string, path: string, body?: unknown): Promise<Lookup<Fields>> {
    let reason: string;
    try {
      const reply = await this.api.request(method, path, { body, timeoutMs: this.options.timeoutMs });
      if (reply.status === 404) return ABSENT;
      if (reply.status < 300 && isMap(reply.body)) return present(reply.body);
      reason = reply.status === 403 ? 'forbidden' : `the API server answered ${reply.status}`;
    } catch (error) {
      reason = `the API server did not answer (${messageOf(error)})`;
    }
    this.options.onFailure?.(kind);
    return { state: 'unknown', reason };
  }
}
