import { Ajv, type ValidateFunction } from 'ajv';
import schema from '../../schemas/plugin.schema.json' with { type: 'json' };

export const validate: ValidateFunction = new Ajv({ allowUnionTypes: true }).compile(schema);
