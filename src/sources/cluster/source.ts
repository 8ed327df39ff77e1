import { dig, type Fields } from '../../model/fields.ts';
import { ABSENT, type Lookup, present, valueOf } from '../../model/lookup.ts';
import { isWorkloadKind, type Kind, type KubeObject, objectOf } from '../../model/object.ts';
import { principalsOf } from '../../model/rbac.ts';
import type { Access, AccessQuestion, Answer, ObjectSource, Search, User } from '../../model/source.ts';
import { messageOf } from '../../text/quote.ts';
import type { Api } from './api.ts';
import { type ListLimits, ListTooLong, readList } from './list.ts';
import { collectionPath } from './paths.ts';
import { objectIn } from './response.ts';

export interface ClusterSourceOptions {
  /** Where it may read. Undefined for anywhere. */
  namespaces?: readonly string[] | undefined;
  /** Where it may read Applications too. */
  applicationNamespaces?: readonly string[] | undefined;
  readSecrets: boolean;
  timeoutMs: number;
  /** Retries, and waits for a login. */
  patient?: boolean;
  /** A list that is larger is unknown. */
  listLimits?: ListLimits;
  onFailure?: ((kind: string) => void) | undefined;
  /** Drops listed objects as they arrive, to save memory. */
  keeps?: (object: KubeObject) => boolean;
  onPage?: (kind: Kind, count: number) => void;
}

// Names come from users' manifests, and must not be able to steer a request to another path.
const NAME = /^[\w:][\w.:-]{0,252}$/;

const OUTSIDE: Lookup<never> = { state: 'unknown', reason: 'outside the namespaces that it may read', expected: true };
const SECRETS_OFF: Lookup<never> = {
  state: 'unknown',
  reason: 'reading Secrets is off (--read-secrets)',
  expected: true,
};

/** Reads objects from a live API server. It never writes, and caches nothing. */
export class ClusterSource implements ObjectSource {
  private readonly batches = new Map<string, { searches: Search[]; result: Promise<Lookup<readonly KubeObject[]>> }>();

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

  list(kind: Kind, namespace: string, search?: Search): Answer<readonly KubeObject[]> {
    const { namespaces } = this.options;
    // Every Argo CD is in the listed namespaces, so their workloads are all that matter. Its Applications need not be.
    if (!namespace && namespaces) return isWorkloadKind(kind) ? this.listEach(kind, namespaces) : OUTSIDE;
    if (namespace && !this.mayRead(kind, namespace)) return OUTSIDE;
    return search ? this.search(kind, namespace, search) : this.listPages(kind, namespace);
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
      reply.state === 'present' ? present({ allowed: dig(reply.value, 'status', 'allowed') === true }) : reply,
    );
  }

  /** The right to ask is optional, so a failure counts as a no. */
  async mayListApplications({ username, uid, groups, extra }: User, namespace: string): Promise<Lookup<boolean>> {
    if (!this.mayRead('Application', namespace)) return present(false);
    const resourceAttributes = { namespace, verb: 'list', group: 'argoproj.io', resource: 'applications' };
    const spec = { user: username, uid, groups, extra, resourceAttributes };
    const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'LocalSubjectAccessReview', spec };
    const path = `/apis/authorization.k8s.io/v1/namespaces/${namespace}/localsubjectaccessreviews`;
    const reply = await this.api
      .request('POST', path, { body, timeoutMs: this.options.timeoutMs })
      .catch(() => undefined);
    return present(dig(reply?.body, 'status', 'allowed') === true);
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

  /** The searches that are sent together share one pass over the list. */
  private search(kind: Kind, namespace: string, search: Search): Promise<Lookup<readonly KubeObject[]>> {
    const path = collectionPath(kind, namespace);
    let batch = this.batches.get(path);
    if (!batch) {
      const searches: Search[] = [];
      const result = Promise.resolve().then(() => {
        this.batches.delete(path);
        return this.listPages(kind, namespace, searches);
      });
      this.batches.set(path, (batch = { searches, result }));
    }
    batch.searches.push(search);
    return batch.result;
  }

  private async listPages(kind: Kind, namespace: string, searches?: Search[]): Promise<Lookup<readonly KubeObject[]>> {
    const { keeps = () => true, onPage, timeoutMs, patient, listLimits: limits } = this.options;
    try {
      const listing = { kind, namespace, searches, keeps, onPage, limits, request: { timeoutMs, patient } };
      return present(await readList(this.api, collectionPath(kind, namespace), listing));
    } catch (error) {
      return error instanceof ListTooLong ? { state: 'unknown', reason: error.message } : this.failed(kind, error);
    }
  }

  private async send(kind: string, method: string, path: string, body?: unknown): Promise<Lookup<Fields>> {
    try {
      const { timeoutMs, patient } = this.options;
      const reply = await this.api.request(method, path, { body, timeoutMs, patient });
      // Only the API server's own 404 proves an object absent. A proxy's does not.
      if (method === 'GET' && reply.status === 404 && dig(reply.body, 'kind') === 'Status') return ABSENT;
      return present(objectIn(reply));
    } catch (error) {
      return this.failed(kind, error);
    }
  }

  private failed(kind: string, error: unknown): Lookup<never> {
    this.options.onFailure?.(kind);
    return { state: 'unknown', reason: messageOf(error) };
  }
}
