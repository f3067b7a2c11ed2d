package controlplane

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestLifecycle(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", os.DevNull)
	plane, err := Start(Options{Etcd: NewEtcd, ControllerManager: true})
	must(t, err)
	t.Cleanup(func() {
		must(t, plane.Stop())
		if !isGone(temp, plane.Config().Host, plane.env.ControlPlane.Etcd.URL.String()) {
			t.Error("Stop left a file or a server behind")
		}
	})
	ctx := t.Context()
	admin := corev1client.NewForConfigOrDie(plane.Config())

	t.Run("controllers", func(t *testing.T) {
		plane.RequireControllers(t)
		eventually(t, "the controllers to create a service account", func() bool {
			_, err := admin.ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
			return err == nil
		})
	})

	config, err := plane.AddUser("nobody")
	must(t, err)
	_, err = corev1client.NewForConfigOrDie(config).Pods("default").List(ctx, metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("a new user's list gave %v, want Forbidden", err)
	}

	maps := admin.ConfigMaps("default")
	_, err = maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{})
	must(t, err)
	must(t, plane.StopAPIServer())
	if isListening(plane.Config().Host) {
		t.Error("the API server still listens after StopAPIServer")
	}
	must(t, plane.StartAPIServer())
	_, err = maps.Get(ctx, "kept", metav1.GetOptions{})
	must(t, err)
}

func TestNothingOutlivesAKilledTest(t *testing.T) {
	const asChild = "CONTROLPLANE_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		plane, err := Start(Options{})
		must(t, err)
		fmt.Println(plane.Config().Host, plane.env.ControlPlane.Etcd.URL)
		_, err = io.Copy(io.Discard, os.Stdin)
		must(t, err)
		must(t, plane.Stop())
		return
	}

	temp := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1", "TMPDIR="+temp)
	_, err := child.StdinPipe()
	must(t, err)
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	servers := strings.Fields(line)
	if len(servers) != 2 || !isListening(servers[0]) || !isListening(servers[1]) {
		t.Fatalf("the child printed %q, want two live servers", line)
	}

	must(t, child.Process.Kill())
	_ = child.Wait()
	eventually(t, "the servers and their files to go", func() bool { return isGone(temp, servers...) })
}

func TestMissingProgramsNameTheRemedy(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	_, err := Start(Options{})
	for _, want := range []string{"has no kube-apiserver", "micromamba", "KUBEBUILDER_ASSETS"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start gave %v, want an error with %q", err, want)
		}
	}
}

func isGone(dir string, servers ...string) bool {
	for _, server := range servers {
		if isListening(server) {
			return false
		}
	}
	left, err := os.ReadDir(dir)
	return err == nil && len(left) == 0
}

func isListening(server string) bool {
	address, err := url.Parse(server)
	if err != nil {
		return false
	}
	conn, err := net.Dial("tcp", address.Host)
	return err == nil && conn.Close() == nil
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, timeout, true,
		func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
