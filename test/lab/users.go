package lab

import (
	"crypto/rand"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// User is a service account with credentials.
type User struct {
	// Name is as the API server and the audit log have it.
	Name       string
	Token      string
	Kubeconfig string
}

// Rule builds a rule from comma-separated lists: Rule("apps", "statefulsets", "list,watch").
func Rule(groups, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: strings.Split(groups, ","),
		Resources: strings.Split(resources, ","),
		Verbs:     strings.Split(verbs, ","),
	}
}

// NewUser creates a user who may do what the rules allow, in every namespace.
func (c *Cluster) NewUser(t T, rules ...rbacv1.PolicyRule) User {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: uniqueName()}}
	c.Create(t, account)
	user := c.ServiceAccount(t, account.Namespace, account.Name)
	if len(rules) > 0 {
		c.Grant(t, user, metav1.NamespaceAll, rules...)
	}
	return user
}

// ServiceAccount returns credentials for an account that exists.
func (c *Cluster) ServiceAccount(t T, namespace, name string) User {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	request, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), name, request, metav1.CreateOptions{})
	must(t, err, "get a token for %s/%s", namespace, name)
	token := request.Status.Token
	return User{Name: "system:serviceaccount:" + namespace + ":" + name, Token: token, Kubeconfig: c.writeKubeconfig(t, token)}
}

// Grant gives a user more rights in one namespace, or in all if it is empty. It
// and revoke return once the API server's answer on the first rule has changed,
// so no other grant may cover that rule if revoke is to be used.
func (c *Cluster) Grant(t T, user User, namespace string, rules ...rbacv1.PolicyRule) (revoke func()) {
	t.Helper()
	name, rbac := uniqueName(), c.Client.RbacV1()
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
	subjects := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user.Name}}
	binding := metav1.ObjectMeta{Namespace: namespace, Name: name}
	c.Create(t, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules})
	if namespace == metav1.NamespaceAll {
		c.Create(t, &rbacv1.ClusterRoleBinding{ObjectMeta: binding, RoleRef: role, Subjects: subjects})
	} else {
		c.Create(t, &rbacv1.RoleBinding{ObjectMeta: binding, RoleRef: role, Subjects: subjects})
	}
	c.waitAllowed(t, user, namespace, rules[0], true)
	return func() {
		t.Helper()
		must(t, rbac.ClusterRoles().Delete(t.Context(), name, metav1.DeleteOptions{}), "revoke a grant")
		c.waitAllowed(t, user, namespace, rules[0], false)
	}
}

func (c *Cluster) waitAllowed(t T, user User, namespace string, rule rbacv1.PolicyRule, want bool) {
	t.Helper()
	spec := authorizationv1.SubjectAccessReviewSpec{User: user.Name}
	if len(rule.NonResourceURLs) > 0 {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: rule.Verbs[0], Path: rule.NonResourceURLs[0]}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0],
		}
		if len(rule.ResourceNames) > 0 {
			spec.ResourceAttributes.Name = rule.ResourceNames[0]
		}
	}
	Eventually(t, "a change of rights", func() error {
		review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed != want {
			return fmt.Errorf("allowed is still %t for %s", !want, &rule)
		}
		return err
	})
}

func uniqueName() string { return "lab-" + strings.ToLower(rand.Text()[:10]) }
