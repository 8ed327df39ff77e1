import type { Cause } from '../diagnosis/causes.ts';
import type { Diagnosis, ShownError } from '../diagnosis/diagnosis.ts';
import { objectLabel } from './outcome.ts';
import type { Paint } from './style.ts';

function errorText({ origin, command, status, message }: ShownError, paint: Paint): string {
  return [
    paint('bold', origin),
    ...(command ? [`  Command: ${command}${status ? ` (${status})` : ''}`] : []),
    `  Message: ${message || '(none)'}`,
  ].join('\n');
}

function causeText({ rule, confirmed, owner, message, fix, at, assumes }: Cause, index: number, paint: Paint): string {
  const standing = confirmed ? paint('error', 'Confirmed') : paint('warning', at ? 'Also found' : 'Possible');
  const place =
    at && (at.file === undefined ? `${objectLabel(at.object)}, ${at.path}` : `${at.file}:${at.line}:${at.column}`);
  return [
    `${index + 1}. ${standing}${rule === null ? '' : ` [${rule}]`}, for the ${owner} team`,
    message,
    ...(assumes ? [`This assumes that ${assumes.join(', and that ')}.`] : []),
    ...(place ? [paint('dim', `At: ${place}`)] : []),
    `${paint('fix', 'Fix:')} ${fix.replaceAll('\n', '\n     ')}`,
  ].join('\n   ');
}

export function formatDiagnosis({ causes, recognised, errors, notes, notChecked }: Diagnosis, paint: Paint): string {
  const unknown = 'cmp-guard does not know this error. Its innermost message is above.';
  return `${[
    ...errors.map((error) => errorText(error, paint)),
    ...(errors.length > 0 && !recognised ? [unknown] : []),
    ...causes.map((cause, index) => causeText(cause, index, paint)),
    notes.join('\n'),
    notChecked.length > 0 ? ['Could not see:', ...notChecked].join('\n  ') : '',
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}
