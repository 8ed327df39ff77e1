import { socketLink } from '../../model/argocd/socket.ts';
import { parentOf, SOCKET_DIRECTORY } from '../../model/paths.ts';
import { refIn } from '../../model/plugin/plugin.ts';
import { Evidence, PROVED } from '../../text/evidence.ts';
import { quote } from '../../text/quote.ts';
import { isKnown, isPlaceholder } from '../../text/unknown.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import type { Rule } from '../rule.ts';

// Linux has 108 bytes for the path of a Unix socket, and the last one is the terminating NUL.
const LONGEST_SOCKET_PATH = 107;

// Argo CD v3.5.1, cmpserver/plugin/config.go (Address).
export const socketNameInvalid: Rule = {
  id: 'socket-name-invalid',
  severity: 'error',
  summary: "The plugin's name and version give a socket path that cannot be bound.",
  symptom:
    'listen unix /home/argocd/cmp-server/plugins/x.sock: bind: invalid argument; bind: no such file or directory',
  errors: { indirect: SIDECAR_DOWN },
  example: { failing: { spec: { version: 'release/1' } }, passing: { spec: { version: 'release-1' } } },
  *plugin(plugin) {
    const { spec, sidecar } = plugin;
    if (isPlaceholder(spec.fullName)) return;
    const directory = sidecar?.socketDirectory ?? {
      path: SOCKET_DIRECTORY,
      evidence: Evidence.assumed('its sidecar uses the usual socket directory'),
    };
    const at = refIn(plugin, ...(spec.version.includes('/') ? ['spec', 'version'] : ['metadata', 'name']));
    const room = LONGEST_SOCKET_PATH - Buffer.byteLength(`${directory.path}/.sock`);
    const length = Buffer.byteLength(spec.fullName);
    if (spec.fullName.includes('/')) {
      const parent = sidecar?.filesystem.find(sidecar.container, parentOf(`${directory.path}/${spec.fullName}`));
      const message = `The socket is named after plugin ${quote(spec.fullName)}, and the "/" in that name makes the server exit with "bind: no such file or directory".`;
      yield {
        at,
        message,
        fix: 'Use "-" in place of "/".',
        evidence: parent?.state === 'absent' ? parent.evidence : Evidence.assumed('nothing makes that directory'),
      };
    } else if (length > room && isKnown(directory.path)) {
      yield {
        at,
        // A variable that could not be read may set a shorter directory. That cannot help if the name is too long for
        // any directory, or if this directory is already the shared one.
        evidence:
          length > LONGEST_SOCKET_PATH - 7 || (sidecar && socketLink(sidecar)?.shared) ? PROVED : directory.evidence,
        message: `Name and version of plugin ${quote(spec.name)} take ${length} bytes, and a socket in ${directory.path} has room for ${room}: the server exits with "bind: invalid argument".`,
        fix: 'Shorten metadata.name or spec.version.',
      };
    }
  },
};
