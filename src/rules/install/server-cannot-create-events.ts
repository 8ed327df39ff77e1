import { valueOf } from '../../model/lookup.ts';
import { childRef } from '../../model/object.ts';
import { before } from '../../model/version.ts';
import { accessGrant, accessGrantYaml } from '../access-grant.ts';
import type { Rule } from '../rule.ts';
import { apiServer, apiServerOf } from './api-server.ts';

const ACCOUNT = { namespace: 'argocd', name: 'argocd-server' };
const EVENTS = { verb: 'create', resource: 'events', name: '' };

// Argo CD v3.3.0, util/argo/audit_logger.go and manifests/cluster-rbac/server/argocd-server-clusterrole.yaml.
export const serverCannotCreateEvents: Rule = {
  id: 'server-cannot-create-events',
  severity: 'info',
  summary:
    'argocd-server may not create Events outside its own namespace, so actions there leave no audit trail. The stock manifests have this gap.',
  symptom:
    'Unable to create audit event: events is forbidden: User "system:serviceaccount:argocd:argocd-server" cannot create resource "events"',
  errors: { usual: [/Unable to create audit event/], fix: 'Give the ClusterRole of argocd-server create on events.' },
  versions: 'Before 3.4; in any version for the namespaces in application.namespaces.',
  example: {
    failing: { objects: [apiServer(1), ...accessGrant({ account: ACCOUNT, ...EVENTS, namespace: 'argocd' })] },
    passing: { objects: [apiServer(1), ...accessGrant({ account: ACCOUNT, ...EVENTS, namespace: '' })] },
  },
  *object(object, context) {
    const server = apiServerOf(object, context);
    if (!server) return;
    const { container, call } = server;
    const switchedOff =
      call.scope.get('ARGOCD_ENABLE_K8S_EVENT') === 'none' ||
      /--enable-k8s-event[= ]none/.test(call.args.map(({ text }) => text).join(' '));
    const mayCreateEvents = (namespace: string): boolean | undefined =>
      valueOf(context.reader.can({ account: container.pod.account, ...EVENTS, namespace }))?.allowed;
    // If neither standard grant is found, the RBAC objects are probably managed elsewhere.
    const rbacIsKnown =
      mayCreateEvents(object.namespace) ||
      valueOf(
        context.reader.can({
          account: container.pod.account,
          verb: 'list',
          resource: 'events',
          name: '',
          namespace: '',
        }),
      )?.allowed;
    if (switchedOff || !rbacIsKnown || mayCreateEvents('') !== false) return;
    const tenant = context
      .tenantsOf(object.namespace)
      .slice(0, 20)
      .find((namespace) => mayCreateEvents(/^[\w-]+$/.test(namespace) ? namespace : '') === false);
    if (!tenant && !before(context.workload(object).version, '3.4')) return;
    yield {
      at: childRef(container.pod.ref, 'serviceAccountName'),
      evidence: 'advice',
      message: `argocd-server may not create events ${tenant ? `in ${tenant}, which application.namespaces lists` : `outside ${object.namespace}`}, so actions there log "Unable to create audit event" and leave no audit trail.`,
      fix: 'Add "create" on events to its ClusterRole, or apply this.',
      snippet: accessGrantYaml({ account: container.pod.account, ...EVENTS, namespace: '' }),
    };
  },
};
