// What the layers above need of repairs and rules, which they see only through the engine.
import { tokenMissing } from '../rules/vault/token-missing.ts';
import { volumeUndeclared } from '../rules/wiring/volume-undeclared.ts';

export type { Addition } from '../repairs/addition.ts';
export { Editor, itemOf, toJsonPatch } from '../repairs/editor.ts';
export { hasNewerRecord } from '../repairs/record.ts';

export const TOKEN_RULE = tokenMissing.id;
export const UNDECLARED_VOLUME_RULE = volumeUndeclared.id;
