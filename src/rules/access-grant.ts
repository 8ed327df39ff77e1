import type { Fields } from '../model/fields.ts';
import type { AccessQuestion } from '../model/source.ts';
import { toYaml } from '../yaml/write.ts';
import { manifest } from './setup.ts';

/** The smallest role and binding that answer a question with yes. */
export function accessGrant({ account, verb, resource, namespace, name }: AccessQuestion): Fields[] {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const title = `${account.name}-${verb}-${name || resource}`.slice(0, 253);
  const rules = [{ apiGroups: [''], resources: [resource], ...(name && { resourceNames: [name] }), verbs: [verb] }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name: title };
  const subjects = [{ kind: 'ServiceAccount', name: account.name, namespace: account.namespace }];
  return [
    manifest(kind, title, { rules }, namespace),
    manifest(`${kind}Binding`, title, { roleRef, subjects }, namespace),
  ];
}

export function accessGrantYaml(question: AccessQuestion): string {
  return accessGrant(question)
    .map((object) => toYaml(object, 3))
    .join('---\n');
}
