import { REPOSITORY } from '../text/unknown.ts';

export const SERVER_PROGRAM = 'argocd-cmp-server';
export const REPO_SERVER_PROGRAM = 'argocd-repo-server';
// The default directories of the plugin server. Argo CD v3.5.1, common/common.go.
export const SERVER_HOME = '/home/argocd/cmp-server';
export const CONFIG_DIRECTORY = `${SERVER_HOME}/config`;
export const SOCKET_DIRECTORY = `${SERVER_HOME}/plugins`;
/** Where the stock init container leaves the plugin server for sidecars. */
export const SERVER_DIRECTORY = '/var/run/argocd';
export const TOKEN_DIRECTORY = '/var/run/secrets/kubernetes.io/serviceaccount';
export const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** A stand-in for an Application's directory. It is deep, so that paths with `..` stay inside the repository. */
export const APP_DIRECTORY = REPOSITORY + '/_'.repeat(16);

export function isWithin(path: string, directory: string): boolean {
  if (path.length <= directory.length) return path === directory;
  return (path[directory.length] === '/' || directory === '/') && path.startsWith(directory);
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/'))) || '/';
}

/** The directories above a path, without the root. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) parents.push(path.slice(0, end));
  return parents;
}

/** In most images /bin is a link to /usr/bin, and /sbin to /usr/sbin. This gives a path's other name there. */
export function usrMergeAlias(path: string): string | undefined {
  return /^\/s?bin\//.test(path) ? `/usr${path}` : /^\/usr(\/s?bin\/.*)/.exec(path)?.[1];
}

/** /var/run is a link to /run in nearly every image, so the two count as one. */
export function canonical(path: string): string {
  return isWithin(path, '/run') ? `/var${path}` : path;
}
