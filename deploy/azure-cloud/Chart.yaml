apiVersion: v2
name: azure-cloud
description: The cloud controller and node manager of @kube-ts/azure-cloud
type: application
version: 0.1.0
appVersion: 0.1.0
