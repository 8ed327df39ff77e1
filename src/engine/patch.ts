// What the layers above need of repairs and rules, which they see only through the engine.
import { tokenMissing } from '../rules/vault/token-missing.ts';

export type { Addition } from '../repairs/addition.ts';
export { Editor, itemOf, mountsUndeclaredVolume, toJsonPatch } from '../repairs/editor.ts';
export { hasNewerRecord } from '../repairs/record.ts';

export const TOKEN_RULE = tokenMissing.id;
