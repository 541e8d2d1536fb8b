package relocate

import (
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Consents judges the annotations on claims.
type Consents struct {
	// OpenShift makes OpenShift's annotation count.
	OpenShift bool
}

// Annotations returns the consent annotations of a claim, valid or not, that
// are Holdpoint's to answer and to remove.
func (c Consents) Annotations(claim *cluster.Claim) map[string]string {
	if claim.Consent == (cluster.Consent{}) {
		return nil
	}
	annotations := map[string]string{}
	for key, value := range map[string]string{
		cluster.MoveAnnotation:          claim.Consent.Move,
		cluster.DropAnnotation:          claim.Consent.Drop,
		cluster.OpenShiftDropAnnotation: claim.Consent.OpenShiftDrop,
	} {
		if value != "" && (c.OpenShift || key != cluster.OpenShiftDropAnnotation) {
			annotations[key] = value
		}
	}
	return annotations
}

// Asked reports whether any of a replica's own claims carries an annotation.
func (c Consents) Asked(m *Move) bool {
	return slices.ContainsFunc(m.Claims, func(claim *cluster.Claim) bool { return len(c.Annotations(claim)) > 0 })
}

// Lacking names the consent that a move needs and does not have, or returns "".
func (c Consents) Lacking(m *Move) string {
	for _, loss := range m.Drop {
		i := slices.IndexFunc(m.Claims, func(claim *cluster.Claim) bool { return claim.UID == loss.UID })
		if i < 0 || !c.allowsDrop(m, m.Claims[i]) {
			return fmt.Sprintf("the volume of claim %s cannot follow, and deleting the claim takes its annotation %s=%s",
				loss.Claim, cluster.DropAnnotation, loss.UID)
		}
	}
	if !slices.ContainsFunc(m.Claims, func(claim *cluster.Claim) bool { return claim.Consent.Move == "yes" || c.allowsDrop(m, claim) }) {
		return fmt.Sprintf("no claim of pod %s has a valid consent, such as the annotation %s=yes", m.Pod, cluster.MoveAnnotation)
	}
	return ""
}

func (c Consents) allowsDrop(m *Move, claim *cluster.Claim) bool {
	if claim.UID != "" && claim.Consent.Drop == string(claim.UID) {
		return true
	}
	// An annotation in a claim template is copied to every new claim, so it does
	// not show that anybody agreed to lose this one.
	inherited := slices.ContainsFunc(m.Replica.Set.ClaimTemplates, func(t cluster.ClaimTemplate) bool { return t.CarriesConsent })
	return c.OpenShift && claim.Consent.OpenShiftDrop == "yes" && !inherited
}
