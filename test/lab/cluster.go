package lab

import (
	"crypto/rand"
	"path/filepath"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Options choose what runs beside etcd and the API server.
type Options struct {
	// Controllers adds the controller manager, the scheduler and the stand-in
	// kubelet. Without them objects stay exactly as the test writes them.
	Controllers bool
	// OpenShift calls [Cluster.InstallOpenShift].
	OpenShift bool
	// APIServerArgs follow the lab's own, such as --feature-gates=WatchList=false.
	APIServerArgs []string
}

// Cluster is a running control plane. It starts with no nodes. Its clients and
// its kubeconfig are an administrator's, which the audit log leaves out.
type Cluster struct {
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface
	Config     *rest.Config
	Kubeconfig string
	// APIServer can be killed or stopped; see [Cluster.RestartAPIServer].
	APIServer *Process

	dir     string
	etcd    *etcd
	mapper  *restmapper.DeferredDiscoveryRESTMapper
	kubelet *kubelet
}

// Start runs a control plane until t ends.
func Start(t T, options Options) *Cluster {
	t.Helper()
	c := &Cluster{dir: t.TempDir()}
	c.etcd = startEtcd(t)
	port := Port(t)
	certFile, keyFile := Certificate(t)
	c.connect(t, "https://"+loopback(port), certFile)
	c.APIServer = Spawn(t, Command{Program: "kube-apiserver", Env: controlPlaneEnv(), Args: append([]string{
		"--etcd-servers=" + c.etcd.url,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + strconv.Itoa(port),
		"--tls-cert-file=" + certFile, "--tls-private-key-file=" + keyFile,
		"--authorization-mode=RBAC",
		"--token-auth-file=" + WriteFile(t, "tokens.csv", c.Config.BearerToken+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + keyFile, "--service-account-signing-key-file=" + keyFile,
		"--audit-policy-file=" + WriteFile(t, "audit.yaml", auditPolicy), "--audit-log-path=" + c.auditFile(),
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none",
		"--disable-admission-plugins=" + disabledAdmission(options),
		"--enable-priority-and-fairness=false", "--allow-privileged",
	}, options.APIServerArgs...)})
	c.waitForAPIServer(t)
	if options.OpenShift {
		c.InstallOpenShift(t)
	}
	if options.Controllers {
		c.startControllers(t)
	}
	return c
}

// RestartAPIServer kills the API server if it still runs, starts it again at
// the same address with the same data, and waits until it is ready.
func (c *Cluster) RestartAPIServer(t T) {
	t.Helper()
	c.APIServer.Restart(t)
	c.waitForAPIServer(t)
}

// Kubectl runs kubectl as the administrator and returns its output. It must succeed.
func (c *Cluster) Kubectl(t T, args ...string) string {
	t.Helper()
	return Output(t, c.Command("kubectl", args...))
}

// Command returns a command, for [Run] or [Spawn], whose KUBECONFIG is the
// administrator's.
func (c *Cluster) Command(program string, args ...string) Command {
	return Command{Program: program, Args: args, Env: []string{
		"KUBECONFIG=" + c.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(c.dir, "kubectl"),
	}}
}

func (c *Cluster) connect(t T, url, caFile string) {
	t.Helper()
	c.Config = &rest.Config{
		Host:            url,
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAFile: caFile},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	c.Kubeconfig = c.writeKubeconfig(t, c.Config.BearerToken)
	c.Client = kubernetes.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Client.Discovery()))
}

func (c *Cluster) writeKubeconfig(t T, token string) string {
	t.Helper()
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: c.Config.Host, CertificateAuthority: c.Config.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	})
	must(t, err, "encode a kubeconfig")
	return WriteFile(t, "kubeconfig", string(content))
}

func (c *Cluster) waitForAPIServer(t T) {
	t.Helper()
	c.APIServer.WaitFor(t, "the API server", func() error {
		if err := c.Client.CoreV1().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// controlPlaneEnv trades memory for the processor time that many labs share.
func controlPlaneEnv() []string { return []string{"GOGC=300"} }

func disabledAdmission(options Options) string {
	// No controller here lifts the not-ready taint or makes default accounts.
	plugins := "TaintNodesByCondition,ServiceAccount"
	if !options.Controllers {
		// Nothing would remove the finalizers, and dumps name classes that they lack.
		plugins += ",StorageObjectInUseProtection,Priority,RuntimeClass"
	}
	return plugins
}

func (c *Cluster) startControllers(t T) {
	t.Helper()
	// The node lifecycle controller is left out: it would evict every pod from
	// nodes that send no heartbeat.
	controllers := []string{
		"statefulset", "deployment", "replicaset", "daemonset", "job", "disruption",
		"persistentvolume-binder", "pvc-protection", "pv-protection", "namespace", "garbagecollector", "podgc",
	}
	shared := []string{"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=200", "--kube-api-burst=400"}
	Spawn(t, Command{Program: "kube-scheduler", Env: controlPlaneEnv(), Args: shared})
	Spawn(t, Command{Program: "kube-controller-manager", Env: controlPlaneEnv(), Args: append([]string{
		"--controllers=" + strings.Join(controllers, ","), "--pvclaimbinder-sync-period=2s",
	}, shared...)})
	c.kubelet = startKubelet(t, c.Client)
}
