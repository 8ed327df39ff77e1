# Pepr binds its routes only after it has read its store.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peprstores.pepr.dev
spec:
  group: pepr.dev
  scope: Namespaced
  names: { kind: PeprStore, plural: peprstores }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            data: { type: object, additionalProperties: { type: string } }
