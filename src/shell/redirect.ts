import { UNKNOWN } from '../text/unknown.ts';
import type { Flow } from './command.ts';
import { type Expander, expandText, touch } from './expand.ts';
import { type Context, flowOf, type State } from './state.ts';
import type { Ast } from './syntax.ts';

function streamAfter(redirect: Ast.Redirect, target: string, current: Flow['stdout'], merged: boolean): Flow['stdout'] {
  if (target === '/dev/stdout' || (redirect.operator === '>&' && target === '1')) return current;
  // After 2>&1, stderr still leads to where stdout did.
  if (merged && current === 'result') return 'unknown';
  if (/^\/dev\/(?:null|stderr)$/.test(target) || (redirect.operator === '>&' && target === '2')) return 'discarded';
  // Another descriptor, a device, a process or a bare variable may lead back to the result.
  return redirect.operator === '>&' || /^(?:\0$|\/dev\/|\/proc\/)/.test(target) ? 'unknown' : 'file';
}

/** The text that a command reads from a here-document, with every expansion unknown. */
export function hereDocument(redirects: readonly Ast.Redirection[]): string | undefined {
  const input = redirects.findLast(({ operator }) => operator.startsWith('<'));
  if (input?.type !== 'HereDoc' || input.descriptor) return undefined;
  const { parts, text } = input.body;
  const body = parts?.map((part) => (part.type === 'Literal' ? part.value : UNKNOWN)).join('') ?? text;
  const joined = input.delimiter?.quoted ? body : body.replace(/\\[^]*/, UNKNOWN);
  return input.operator === '<<-' ? joined.replace(/^\t+/gm, '') : joined;
}

/** The context after a command's redirections. Tells the host which files they write. */
export function redirected(
  redirects: readonly Ast.Redirection[],
  context: Context,
  state: State,
  shell: Expander,
): Context {
  let { stdin, stdout, merged } = context;
  for (const redirect of redirects) {
    if (redirect.type !== 'Redirect' || redirect.operator.startsWith('<')) {
      touch(redirect, shell, false);
      stdin = 'other';
      continue;
    }
    if (!redirect.target) continue;
    const text = expandText(redirect.target, shell);
    const descriptor = redirect.descriptor?.type === 'FileDescriptor' ? redirect.descriptor.value : 1;
    if (descriptor === 1) stdout = streamAfter(redirect, text, stdout, merged === true);
    merged = descriptor === 2 && redirect.operator === '>&' && text === '1';
    if (redirect.operator.startsWith('&'))
      context.host.bashism({ what: 'the &> redirection', offset: redirect.pos, fatal: false });
    if (redirect.operator !== '>&' && !/^\/(?:dev|proc)\//.test(text)) {
      context.host.write({ text, splits: false, offset: redirect.target.pos }, state.scope, flowOf(context, state));
    }
  }
  return redirects.length === 0 ? context : { ...context, stdin, stdout, merged };
}
