import { TOKEN_DIRECTORY } from '../../model/paths.ts';
import type { Container } from '../../model/pod/container.ts';
import type { Repair } from '../addition.ts';
import { freshVolumeName, mountRepair } from './repair.ts';

/** The volume that Kubernetes would add to all containers (plugin/pkg/admission/serviceaccount/admission.go). */
export const TOKEN_PROJECTION = {
  projected: {
    defaultMode: 0o644,
    sources: [
      { serviceAccountToken: { path: 'token', expirationSeconds: 3607 } },
      { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
      {
        downwardAPI: {
          items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }],
        },
      },
    ],
  },
};

/** Mounts the token in one container. */
export function tokenRepair(container: Container): Repair | undefined {
  const name = freshVolumeName(container.pod, `token-${container.name}`);
  return mountRepair(container, { name, mountPath: TOKEN_DIRECTORY, readOnly: true }, { name, ...TOKEN_PROJECTION });
}

export function mountsToken(repair: Repair): boolean {
  return repair.some(({ list, item }) => list === 'volumeMounts' && item.mountPath === TOKEN_DIRECTORY);
}
