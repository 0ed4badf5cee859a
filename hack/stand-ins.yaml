# What Knative would install, cut down to what a source touches: two Addressable kinds and the role that reads them.
# No controller runs behind these kinds. Whoever creates an object writes its status.address too.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: services.serving.knative.dev
spec:
  group: serving.knative.dev
  scope: Namespaced
  names: { kind: Service, plural: services, shortNames: [ksvc] }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
      additionalPrinterColumns:
        - { name: URL, type: string, jsonPath: .status.address.url }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokers.eventing.knative.dev
spec:
  group: eventing.knative.dev
  scope: Namespaced
  names: { kind: Broker, plural: brokers }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
      additionalPrinterColumns:
        - { name: URL, type: string, jsonPath: .status.address.url }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: addressable-resolver
rules:
  - apiGroups: [serving.knative.dev, eventing.knative.dev, messaging.knative.dev]
    resources: ['*']
    verbs: [get, list, watch]
