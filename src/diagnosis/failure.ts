import { baseName } from '../model/paths.ts';
import { plainText } from './pasted-text.ts';

/** An error text, taken apart. Its credentials are masked. */
export interface Failure {
  /** All of it but the commands that it quotes, whose scripts may hold any words. */
  text: string;
  /** What is left inside the wrappers. */
  message: string;
  command?: string | undefined;
  /** How the command ended, such as `exit status 1`. */
  status?: string | undefined;
  /** A program that the plugin must run, to be the one at fault. */
  program?: string | undefined;
  plugin?: string | undefined;
  container?: string | undefined;
  application?: string | undefined;
  /** The files, programs and flags that it complains about. */
  names: string[];
}

// Argo CD v3.5.1, CmdError in cmpserver/plugin/plugin.go and util/exec/exec.go.
// Markdown and chat programs drop the backticks.
const COMMAND_END =
  /(?:`| ?(?= failed (?:exit status|signal:) )) failed:? ?(exit status \d{1,3}|signal: \w{1,20}|timeout after \w{1,20})?:? ?/g;

// Argo CD v2.12.3 and v3.5.1, controller/state.go, reposerver/repository/repository.go and cmpserver/plugin/plugin.go.
const WRAPPER = new RegExp(
  [
    String.raw`rpc error: code = \w{1,30} desc =`,
    String.raw`failed to generate manifests? (?:for source \d{1,3} of \d{1,3}|in [^\s:]{1,200}):`,
    String.raw`CMP processing failed for application "[^"]{0,320}":`,
    String.raw`Manifest generation error(?: \(cached\))?:`,
    String.raw`error generating manifests(?: in cmp)?:`,
    String.raw`Failed to load target state:|plugin sidecar failed\.|(?<!type: )ComparisonError:?`,
    String.raw`application spec (?:for \S{1,253} )?is invalid:|InvalidSpecError:`,
    String.raw`Unable to (?:generate manifests in \S{0,300}|get app details:)`,
  ].join('|'),
  'gi',
);

const LOG_FIELD = /level=(?:error|fatal) msg="|"(?:msg|message|error)": ?"/;

/** What follows the message in a line of a log, or in `kubectl describe`. */
const TRAILER =
  /" (?:execID|grpc\.\w{1,20}|CWE|dir)=|", ?"[\w.]{1,40}": ?|"? time="\d{4}-|'? type: \w{1,30}Error\b| Usage: /i;

const NAMES = [
  /(?<![^\s'"])([^\s'":]{1,300})['"]?: (?:permission denied|no such file|read-only file|is a directory|not a directory|(?:command )?not found|exec format error|unbound variable|parameter not set)/gi,
  /unknown (?:flag: |command ")([\w-]{1,80})/g,
];

function firstGroup(text: string, ...patterns: RegExp[]): string | undefined {
  return patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
}

function programOf(command: string): string | undefined {
  const [first = '', ...rest] = command.split(/[\s"']+/, 20);
  const word = /^(?:ba|da|a)?sh$/.test(baseName(first)) ? rest.find((each) => /^[^-]/.test(each)) : first;
  return word && baseName(word);
}

function afterWrappers(text: string): number {
  const last = [...text.matchAll(WRAPPER)].at(-1);
  return last ? last.index + last[0].length : 0;
}

/** Cuts each "`COMMAND` failed" out of a text. A script may have backticks of its own, so it starts at the first. */
function splitCommands(whole: string): Pick<Failure, 'text' | 'command' | 'status'> & { output?: string } {
  const parts: string[] = [];
  let first: { command: string; status: string | undefined } | undefined;
  let outputAt: number | undefined;
  let from = 0;
  for (const { 0: end, 1: status, index } of whole.matchAll(COMMAND_END)) {
    const before = whole.slice(from, index);
    const wrapped = afterWrappers(before);
    const backtick = before.indexOf('`', wrapped);
    // With neither a backtick nor a wrapper, nothing says where a command would start.
    if (backtick < 0 && wrapped === 0 && !end.startsWith('`')) {
      parts.push(before + end);
    } else {
      const start = backtick < 0 ? wrapped : backtick;
      parts.push(`${before.slice(0, start)}failed ${status ?? ''}: `);
      first ??= { command: before.slice(backtick < 0 ? start : start + 1).trim(), status };
      outputAt ??= parts.length;
    }
    from = index + end.length;
  }
  parts.push(whole.slice(from));
  return { text: parts.join(''), ...first, ...(first && { output: parts.slice(outputAt).join('') }) };
}

function withoutTrailer(text: string): string {
  const message =
    text
      .split(TRAILER, 1)[0]
      ?.trim()
      .replace(/"[}\]`]{1,9}$/, '"') ?? '';
  const hasOpenQuote = message.split('"').length % 2 === 0;
  return hasOpenQuote ? message.replace(/"$/, '') : message;
}

/** The wrappers follow each other, so the message is the first text that stands behind one. */
function innermost(text: string): string {
  const pieces = [WRAPPER, LOG_FIELD].map((wrapper) => text.split(wrapper).slice(1)).find(({ length }) => length > 0);
  return (pieces ?? [text]).map(withoutTrailer).find((piece) => /[\p{L}\d]/u.test(piece)) ?? '';
}

export function readFailure(pasted: string): Failure {
  const { text, output, command, status } = splitCommands(plainText(pasted));
  let message = output === undefined ? innermost(text) : withoutTrailer(output);
  // With this flag, all that argocd-vault-plugin logs before its error may be a secret. v1.18.1, pkg/utils/util.go.
  if (command?.includes('--verbose-sensitive-output'))
    message = message.includes('Error: ') ? message.slice(message.lastIndexOf('Error: ')) : '';
  const sockets = new Set(
    [...text.matchAll(/(?:\/plugins\/|for plugin )([\w.-]{1,100})\.sock/g)].map(([, name]) => name),
  );
  return {
    text,
    message,
    command,
    status,
    program: command ? programOf(command) : text.includes('<path:') ? 'argocd-vault-plugin' : undefined,
    plugin:
      firstGroup(text, /plugin with name ["']?([\w.-]{1,253})/, /not supported\. plugin name ([\w.-]{1,253})/) ??
      (sockets.size === 1 ? [...sockets][0] : undefined),
    container: firstGroup(
      text,
      /\bcontainer "([a-z\d-]{1,63})"/i,
      /^container ([a-z\d-]{1,63}):/,
      /failed container[ =]([a-z\d-]{1,63}) /,
    ),
    application: firstGroup(text, /failed for application "(?:[^"_]{1,63}_)?([^"]{1,253})"/),
    names: NAMES.flatMap((pattern) => [...text.matchAll(pattern)].slice(0, 20).flatMap(([, name]) => name ?? [])),
  };
}
