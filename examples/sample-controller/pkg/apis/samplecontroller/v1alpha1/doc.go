// +k8s:deepcopy-gen=package
// +groupName=samplecontroller.example.com

// Package v1alpha1 holds the Foo API.
package v1alpha1
