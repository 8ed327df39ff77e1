import { APP_NAME, type Call, type Run } from '../../model/run/call.ts';
import { isKnown, UNKNOWN } from '../../text/unknown.ts';

/** The calls whose output becomes the run's result, or may. */
export function printers(run: Run): Call[] {
  return run.calls.filter(
    ({ flow, output }) => output?.kind !== 'nothing' && (flow.stdout === 'result' || flow.stdout === 'unknown'),
  );
}

export function printsNothing(run: Run): boolean {
  return !run.opaque && printers(run).length === 0;
}

export function mayPrintManifests(run: Run): boolean {
  return run.opaque || printers(run).some(({ output }) => output?.kind !== 'chatter');
}

/** The run's whole result, when it is a text that the script spells out. */
export function literalResult(run: Run): string | undefined {
  const texts = printers(run).map(({ output, flow }) =>
    output?.kind === 'text' && flow.certain && flow.stdout === 'result' ? output.text : UNKNOWN,
  );
  // A variable inside a quoted value does not change the shape.
  const text = texts
    .join('')
    .replaceAll(APP_NAME, 'name')
    .replace(/(?<=: ?"[^"\n]{0,200})\0(?=[^\n]{0,200}")/g, 'value');
  return !run.opaque && texts.length > 0 && isKnown(text) ? text : undefined;
}

/** A program and its subcommands, without any argument that could be a credential. */
export function commandName({ name, args }: Call): string {
  const end = args.findIndex(({ text }) => !/^[a-z]{2,12}$/.test(text));
  const subcommands = name === 'echo' || name === 'printf' ? [] : args.slice(0, Math.min(2, end < 0 ? 2 : end));
  return [name, ...subcommands.map(({ text }) => text)].join(' ');
}
