import type { AnalysisContext } from '../../model/context.ts';
import { entryOf } from '../../model/data.ts';
import { dig, numberOf } from '../../model/fields.ts';
import { valueOf } from '../../model/lookup.ts';
import { isOperatorOwned, type KubeObject } from '../../model/object.ts';
import { manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { apiServer, apiServerOf } from './api-server.ts';

function replicasAtStart(object: KubeObject, context: AnalysisContext): number {
  const autoscalers = valueOf(context.reader.list('HorizontalPodAutoscaler', object.namespace)) ?? [];
  const autoscaler = autoscalers.find(({ body }) => dig(body, 'spec', 'scaleTargetRef', 'name') === object.name);
  return Math.max(
    numberOf(dig(object.body, 'spec', 'replicas')) ?? 1,
    numberOf(dig(autoscaler?.body, 'spec', 'minReplicas')) ?? 1,
  );
}

const EMPTY_SECRET = manifest('Secret', 'argocd-secret', {});

// Each replica overwrites the initial Secret before it stores the hash. Argo CD v3.5.1, util/settings/settings.go
// (InitializeSettings).
export const adminPasswordRace: Rule = {
  id: 'admin-password-race',
  severity: 'warning',
  summary:
    'Several argocd-server replicas start with no admin password. Each generates one, and argocd-initial-admin-secret may keep one that does not work.',
  symptom: 'Invalid username or password, with the password from argocd-initial-admin-secret',
  errors: { possible: [/Invalid username or password/] },
  example: { failing: { objects: [EMPTY_SECRET, apiServer(2)] }, passing: { objects: [EMPTY_SECRET, apiServer(1)] } },
  *object(object, context) {
    // The operator sets the password itself, and a server that is ready has already generated one.
    const started = dig(object.body, 'status', 'readyReplicas') || dig(object.body, 'status', 'availableReplicas');
    if (started || isOperatorOwned(object) || !apiServerOf(object, context)) return;
    const replicas = replicasAtStart(object, context);
    const { settings } = context.installation(object.namespace);
    if (replicas < 2 || (settings && entryOf(settings, 'admin.enabled')?.text === 'false')) return;
    const secret = context.reader.get('Secret', object.namespace, 'argocd-secret');
    if (secret.state === 'present' && entryOf(secret.value, 'admin.password')?.text) return;
    yield {
      at: { object, path: ['spec', 'replicas'] },
      // Only the first start is affected, and values do not show whether that is still to come.
      evidence: object.derived?.release ? 'advice' : 'risk',
      message: `${secret.state === 'present' ? 'With no' : 'Unless argocd-secret has an'} admin.password, ${replicas} argocd-server replicas each make one at first start, and argocd-initial-admin-secret may keep one that does not work.`,
      fix: 'Start with one replica, or set admin.password in argocd-secret first (configs.secret.argocdServerAdminPassword in the Helm chart).',
    };
  },
};
