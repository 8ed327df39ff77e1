import { dig, listOf, textsOf } from '../../model/fields.ts';
import { childRef, type KubeObject } from '../../model/object.ts';
import type { PodTemplate } from '../../model/pod/template.ts';
import { quote } from '../../text/quote.ts';
import { SECRET_FORBIDDEN } from '../error-patterns.ts';
import { type Fixture, manifest } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

const INTENDED = /^(secret|configmap)s?$/i;

function granting(resource: string): Fixture {
  const rules = [{ apiGroups: [''], resources: [resource], resourceNames: ['keys'], verbs: ['get'] }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'keys' };
  const subjects = [{ kind: 'ServiceAccount', name: 'argocd-repo-server', namespace: 'argocd' }];
  return { objects: [manifest('Role', 'keys', { rules }), manifest('RoleBinding', 'keys', { roleRef, subjects })] };
}

/** The checked roles that are bound to a pod's account. */
function rolesOf({ account }: PodTemplate, objects: readonly KubeObject[]): KubeObject[] {
  const bindings = objects.filter(({ body }) =>
    listOf(body.subjects).some((each) => dig(each, 'name') === account.name),
  );
  const bound = new Set(bindings.map(({ body }) => [dig(body.roleRef, 'kind'), dig(body.roleRef, 'name')].join()));
  return objects.filter(({ kind, name }) => kind.endsWith('Role') && bound.has([kind, name].join()));
}

// RBAC compares the plural, in lower case, and accepts any text. Observed on Kubernetes 1.34.
export const roleResourceMisspelt: Rule = {
  id: 'role-resource-misspelt',
  severity: 'warning',
  summary: 'A role of the repo-server names "secret" or "Secrets" where RBAC wants "secrets", so it grants nothing.',
  symptom:
    'secrets "x" is forbidden: User "system:serviceaccount:argocd:argocd-repo-server" cannot get resource "secrets"',
  errors: { possible: [SECRET_FORBIDDEN], fix: 'Write resources: [secrets] in the Role.' },
  example: { failing: granting('secret'), passing: granting('secrets') },
  *workload({ pod }, { targets }) {
    for (const object of rolesOf(pod, targets)) {
      for (const [index, rule] of listOf(object.body.rules).entries()) {
        const resources = textsOf(dig(rule, 'resources'));
        for (const [at, resource] of resources.entries()) {
          const meant = INTENDED.exec(resource)?.[1]?.toLowerCase().concat('s');
          if (!meant || resources.includes(meant)) continue;
          yield {
            at: childRef({ object, path: [] }, 'rules', index, 'resources', at),
            subject: `${object.name} ${resource}`,
            evidence: 'risk',
            message: `${object.kind} ${object.name} names the resource ${quote(resource)}, which does not exist, so the rule lets the repo-server read nothing.`,
            fix: `Write ${meant}.`,
          };
        }
      }
    }
  },
};
